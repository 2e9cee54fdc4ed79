// The oracle is the same program as the body of one async function, with nothing rewritten.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startKernel } from '../support/kernel.js';

const AsyncFunction = (async () => {}).constructor;

/** `n` is a new name and `m` another; `e` and `f` are expressions. Each statement leaves a value in `n`. */
const STATEMENTS = [
  (n, _, e) => `const ${n} = ${e}`,
  (n, m, e, f) => `let ${n} = ${e}, ${m}; ${m} ??= ${f}; log(${m})`,
  (n, _, e) => `log(typeof ${n}); var ${n} = ${e}; var ${n}`,
  (n, m, e, f) => `const { a: ${n} = ${f}, ...${m} } = { b: ${e} }; log(${m})`,
  (n, m, e, f) => `let [, ${n}, [${m} = ${f}] = []] = [0, ${e}]; log(${m})`,
  (n, _, e) => `const{${n}}={${n}:${e}}`,
  (n, _, e) => `if (log(1)) var ${n} = 0; else var ${n} = ${e}`,
  (n, m, e) => `for (var ${n} = 0, ${m} = ${e}; ${n} < 2; ${n}++) log(${m})`,
  (n, _, e, f) => `for (var ${n} of [${e}, ${f}]) log(${n})`,
  (n, _, e) => `for (var { k: [${n}] } of [{ k: [${e}] }]);`,
  (n) => `for (var ${n} in { p: 1, q: 2 }) { log(${n}) }`,
  (n, _, e) => `for await (var ${n} of [Promise.resolve(${e})]) log(${n})`,
  (n, m) => `const ${m} = []; for (let i = 0; i < 2; i++) ${m}.push(() => i); const ${n} = ${m}.map((g) => g())`,
  (n, _, e, f) => `const ${n} = ${e}; { const ${n} = ${f}; log(${n}) }`,
  (n, _, e) => `try { throw ${e} } catch (error) { var ${n} = error } finally { log('finally') }`,
  (n, _, e) => `switch (1) { case await 1: var ${n} = ${e}; default: log('fell') }`,
  (n, m) =>
    `let ${n} = 0; ${m}: while (await ${n} < 3) do { if (++${n} % 2) continue ${m}; log(await ${n}) } while (false)`,
  (n, m, e) =>
    `const ${n} = ${m}(${e}); function ${m}(x) { var inner = [x]; return inner }; log([${m}.name, typeof inner])`,
  (n, m) => `function ${m}() { return 1 }\nconst ${n} = ${m}(); function ${m}() { return 2 }`,
  (n, m) =>
    `function ${m}(k) { return k && ${m}(k - 1) }; ${m} = ((g) => (k) => (log(k), g(k)))(${m}); const ${n} = ${m}(2)`,
  (n, m, e) =>
    `async function ${m}() { 'use strict'; return [this === undefined, await (${e})] }\nconst ${n} = await ${m}()`,
  (n, m, e) => `const ${m} = async () => ({ v: await (${e}) }); const ${n} = [await ${m}(), ${m}.name]`,
  (n, m, e) => `async function* ${m}() { yield await (${e}) }; const ${n} = (await ${m}().next()).value`,
  (n, m, e) =>
    `class ${m} { static s = ${m}.name; #p; constructor(p) { this.#p = p } get p() { return this.#p } }\nconst ${n} = [new ${m}(${e}).p, ${m}.s]`,
  (n, m) =>
    `class ${m} extends (await Array) { static { var own = 1 } }; const ${n} = [new ${m}(2).length, typeof own]`,
  (n, m, e) => `let ${n} = 0; const ${m} = () => ${n}++; ${m}(); (log)(${e}); [${m}][0]()`,
  (n, m) => `const ${m} = async (x) => async (y) => await x + await y; const ${n} = await (await ${m}(1))(2)`,
  (n, _, e) => `const ${n} = ${e}; if (${n} === 2) throw new RangeError('two')`,
];

/** Names that Node or ouro has taken. */
const TAKEN = ['URL', 'process', 'fetch', 'read', 'context', 'Event', 'history', 'toString'];

const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('1', '2', "'const x = await y; import(z)'", 'null', 'undefined', '@', '@', '/[/;]/.source'),
    tie('expression').map((e) => `await (${e})`),
    tie('expression').map((e) => `await\n  Promise.resolve(${e})`),
    tie('expression').map((e) => `\`<\${typeof (${e})}>\``),
    tie('expression').map((e) => `(log('effect'), /* } */ ${e})`),
    tie('expression').map((e) => `await (async()=>await(${e}))()`),
    fc.tuple(tie('expression'), tie('expression')).map(([a, b]) => `[${a}, // ]\n ${b}]`),
  ),
}));

const step = fc.record({
  statement: fc.nat(STATEMENTS.length - 1),
  e: expression,
  f: expression,
  earlier: fc.nat(),
  taken: fc.boolean(),
  after: fc.constantFrom(';', '\n', ';\r\n', ' // note\n', 'next cell'),
});

function cellsOf(steps, run) {
  const names = [];
  const cells = [''];
  for (const [i, { statement, e, f, earlier, taken, after }] of steps.entries()) {
    const fill = (text) => text.replaceAll('@', names[earlier % names.length] ?? '0');
    // A `var` keeps the value that its name had in an earlier run, so only the other forms take these names.
    const isVar = /\bvar\b/.test(STATEMENTS[statement]('n', 'm', 'e', 'f'));
    const name = (taken && !isVar && TAKEN[i]) || `n${run}_${i}`;
    cells[cells.length - 1] += STATEMENTS[statement](name, `m${run}_${i}`, fill(e), fill(f));
    names.push(name);
    if (after === 'next cell') cells.push('');
    else cells[cells.length - 1] += after;
  }
  return [...cells, `log([${names}])`];
}

test('a program cut into cells does what it does as plain JavaScript', async () => {
  const { run, text } = startKernel();
  await run('const log = (value) => { seen.push(JSON.stringify(value)) }');
  let runs = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 8 }), async (steps) => {
    const cells = cellsOf(steps, runs++);
    const seen = [];
    const log = (value) => void seen.push(JSON.stringify(value));
    const thrown = await new AsyncFunction('log', cells.join('\n;\n'))(log).catch((error) => error.name);

    await run(
      'for (const name of Object.keys(globalThis)) if (/^[nm]\\d/.test(name)) delete globalThis[name]; var seen = []',
    );
    let failure;
    for (const cell of cells) {
      const result = await run(cell);
      failure = result.failed ? /^\w+(?=:)/m.exec(result.text)[0] : undefined;
      if (failure) break;
    }
    expect([await text('JSON.stringify(seen)'), failure], cells.join('\n-----\n')).toEqual([
      JSON.stringify(seen),
      thrown,
    ]);
  });
  await fc.assert(property, { seed: 20, numRuns: 150 });
});

test('rewriting moves no line', async () => {
  const { text } = startKernel();
  await text('const log = () => {}');
  let runs = 0;
  const property = fc.asyncProperty(fc.array(step, { maxLength: 5 }), async (steps) => {
    const harmless = steps.filter(({ statement }) => statement < STATEMENTS.length - 1);
    const code = `import {\n sep\n} from 'path';${cellsOf(harmless, runs++).join('\n;')}\n;nowhere`;
    expect(await text(code)).toContain(`at line ${code.split('\n').length}: ;nowhere`);
  });
  await fc.assert(property, { seed: 21, numRuns: 50 });
});
