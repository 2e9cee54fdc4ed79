import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive, startKernel } from '../support/kernel.js';

const COUNTER = 'const next = (() => { let n = 0; return () => ++n })()';
const SLEEP = 'const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))';

/** Interrupts the cell as soon as it prints. */
function interrupt({ run }, code) {
  const stop = new AbortController();
  return run(code, { signal: stop.signal, onOutput: () => stop.abort() });
}

test('every way of being stuck is interrupted, and costs no variable', async () => {
  const kernel = startKernel();
  await kernel.text(`${COUNTER}; const go = () => console.log('go')`);
  const stuck = [
    'go(); while (true) {}',
    'await 0; go(); while (true) {}',
    'go(); while (true) await 0',
    'while (true) go()',
    'go(); await new Promise(() => {})',
    "go(); /(a+)+$/.test('a'.repeat(80) + 'b')",
    'await new Promise(() => setTimeout(() => { go(); while (true) {} }))',
    'await new Promise(() => setInterval(() => { go(); while (true) {} }))',
    'await new Promise(() => setImmediate(() => { go(); while (true) {} }))',
    'go(); (function again() { process.nextTick(again) })(); await new Promise(() => {})',
    'await new Promise(() => { for (const _ of [1, 2, 3]) process.nextTick(() => { go(); while (true) {} }) })',
    "require('child_process').execSync('echo go; sleep 300; :', { stdio: ['pipe', 'inherit', 'pipe'] })",
  ];
  for (const [i, code] of stuck.entries()) {
    const result = await interrupt(kernel, code);
    expect([result.failed, result.text.split('\n').at(-1)], code).toEqual([
      true,
      'The cell was interrupted. Variables are kept.',
    ]);
    const after = "await new Promise((r) => setTimeout(r, 1)); console.log('ok'); next()";
    expect(await kernel.text(after), code).toBe(`ok\n${i + 1}`);
  }
});

test('a timeout says so, and keeps what the very first cell had set', async () => {
  const { text, kernel } = startKernel();
  kernel.warm();
  await text('0');
  expect(await text('const before = 1; while (true) {}', { timeout: 1 })).toMatch(/^The cell timed out after 1s\./);
  expect(await text('before')).toBe('1');
});

test('an interrupted cell does not go on, even in a loop that catches; earlier work does', async () => {
  const kernel = startKernel();
  await kernel.text(`${SLEEP}; let ticks = 0, zombie = 0, release;
    const gate = new Promise((resolve) => { release = resolve });
    async function spin() { while (true) try { await sleep(1); zombie++ } catch {} }
    void (async () => { while (true) { await sleep(1); ticks++ } })()`);
  await interrupt(kernel, "spin(); console.log('go'); await gate; zombie = -1e9");
  const code = 'const was = [zombie, ticks]; release(); while (ticks < was[1] + 10) await sleep(1); zombie - was[0]';
  expect(await kernel.text(code)).toBe('0');
});

test('background work that gets stuck between cells is stopped by the next timeout', async () => {
  const kernel = startKernel();
  await kernel.text(`${COUNTER}; const fs = require('fs');
    void setInterval(() => { if (fs.existsSync('go')) { fs.renameSync('go', 'stuck'); while (true) {} } }, 1)`);
  kernel.write('go', '');
  await expect.poll(() => existsSync(join(kernel.cwd, 'stuck'))).toBe(true);
  expect(await kernel.text('1', { timeout: 0.1 })).toMatch(/timed out/);
  expect(await kernel.text('next()')).toBe('1');
});

test('a kernel that cannot be interrupted is replaced', async () => {
  const kernel = startKernel();
  await kernel.text('const kept = 1');
  const { text } = await interrupt(
    kernel,
    "require('child_process').execSync('(sleep 0.2; echo go) & kill -STOP $PPID', { stdio: 'inherit' })",
  );
  expect(text).toMatch(/interrupted\.\nThe kernel died \(it did not respond/);
  expect(await kernel.text('kept')).toMatch(/Restored: kept\.\]\n1$/);
});

test('stray errors are shown and end nothing', async () => {
  const { run, text } = startKernel();
  await text(SLEEP);
  const result = await run(
    "setTimeout(() => { throw new Error('stray') }); Promise.reject(new Error('loose')); await sleep(5); 1",
  );
  expect(result.failed).toBe(false);
  expect(result.text).toMatch(/^Uncaught Error: stray\n.*\n1\nUncaught Error: loose/);
  expect(
    await text("const late = Promise.reject(new Error('late')); await sleep(1); await late.catch(() => 'handled')"),
  ).toBe('handled');
});

test('process.exit ends the cell and not the kernel', async () => {
  const { run, text } = startKernel();
  await text(COUNTER);
  expect(await run('next(); process.exit(3); next()')).toMatchObject({
    failed: true,
    text: 'process.exit(3) ended the cell. Variables are kept.',
  });
  expect((await run('await new Promise(() => setTimeout(process.exit))')).failed).toBe(false);
  expect(await text('next()')).toBe('2');
});

test('out of memory is reported, and the cell is not run again', async () => {
  const { text, read } = startKernel({ env: { NODE_OPTIONS: '--max-old-space-size=48' } });
  await text('const kept = [1]');
  const shown = await text(
    "require('fs').appendFileSync('runs', 'x'); const all = []; for (;;) all.push(Array(1e5).fill(1.5))",
  );
  expect(shown).toMatch(/^The kernel died \(out of memory\)/);
  expect(await text('kept')).toMatch(/\n\[ 1 \]$/);
  expect(read('runs')).toBe('x');
});

test('a kernel that dies between cells is replaced, and the model told', async () => {
  const { text, kernel } = startKernel();
  const pid = Number(await text('const kept = 1, lost = new WeakMap(); process.pid'));
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => kernel.variableNames()).toEqual(['kept']);
  expect(await text('kept')).toMatch(/^\[The kernel died after the last cell \(signal SIGKILL\)[\s\S]*\n1$/);
});

test('cells run in order; an abort or a close reaches those that wait', async () => {
  const { run, kernel, text } = startKernel();
  const [first, skipped, last] = await Promise.all([
    run('await new Promise((r) => setTimeout(r, 20)); var order = 1'),
    run('order = 5', { signal: AbortSignal.abort() }),
    run('order + 1'),
  ]);
  expect([first.failed, skipped.failed, last.text]).toEqual([false, true, '2']);
  const pid = await text('process.pid');
  expect((await run("console.log('go'); for (;;);", { onOutput: () => kernel.close() })).text).toMatch(/interrupted/);
  await kernel.close();
  expect([isAlive(pid), (await run('1')).failed]).toEqual([false, true]);
});

test('a kernel that cannot start is a result, with the cause', async () => {
  const refusing = startKernel({ confine: () => ['no-such-sandbox'] });
  expect(await refusing.text('1')).toMatch(/no-such-sandbox.*not found[\s\S]*exit code 127/);
  const homeless = startKernel({ folder: '/dev/null/kernel' });
  homeless.kernel.warm();
  expect(await homeless.text('1')).toMatch(/could not start: ENOTDIR/);
});
