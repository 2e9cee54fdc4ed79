import { expect, test } from 'vitest';
import { startKernel } from '../support/kernel.js';

const files = {
  'package.json': '{"type": "commonjs"}',
  'node_modules/dep/package.json': '{"type": "module", "exports": "./index.js"}',
  'node_modules/dep/index.js': "export default 'from dep';",
  'outer.mjs': "export { v } from './inner.mjs'; export const state = { calls: 0 };",
  'inner.mjs': 'export const v = 1;',
  'outer.cjs': "exports.v = require('./inner.cjs');",
  'inner.cjs': 'module.exports = 1;',
  'skill/index.js': "import { twice } from './lib.js'; export default twice;",
  'skill/lib.js': 'export const twice = (n) => n * 2;',
  'src/a.ts': "import { b, type B } from './b.js'; import { c } from './c'; export const a: B = b + c;",
  'src/b.ts': 'export type B = number; export const b = 40;',
  'src/c/index.ts': 'export const c: number = 2;',
  'data.json': '{"n": 5}',
};

test('imports resolve from the project, in every form', async () => {
  const { text, write, cwd } = startKernel({ files });
  expect(
    await text("import dep from 'dep'; import * as path from 'node:path'; import { v as w } from './outer.mjs'"),
  ).toBe('(no output)');
  expect(await text('[dep, path.sep, w].join()')).toBe('from dep,/,1');
  expect(await text("const early = join('a', 'b');\nimport { join } from 'path'; early")).toBe('a/b');
  expect(await text("write('new.mjs', 'export default 9'); import nine from './new.mjs'; nine")).toBe('9');
  expect(await text("import twice from './skill/index.js'; twice(2)")).toBe('4');
  expect(await text("(await import('./src/a.ts')).a")).toBe('42');
  expect(await text("import data from './data.json'; data.n + require('./data.json').n")).toBe('10');
  expect(await text('import.meta.dirname')).toBe(cwd);
  write('../elsewhere/index.js', "export { default } from 'dep';");
  expect(await text("(await import('../elsewhere/index.js')).default")).toBe('from dep');
});

test('a module is loaded afresh when it or what it imports is edited, and only then', async () => {
  const { text } = startKernel({ files });
  const both = "[(await import('./outer.mjs')).v, require('./outer.cjs').v, (await import('./outer.cjs')).v].join()";
  expect(await text(both)).toBe('1,1,1');
  expect(await text("(await import('./outer.mjs')).state.calls++; (await import('./outer.mjs')).state.calls")).toBe(
    '1',
  );
  expect(await text(`edit('inner.mjs', '1', '2'); ${both}`)).toBe('2,1,1');
  expect(await text(`edit('inner.cjs', '1', '3'); ${both}`)).toBe('2,3,3');
  expect(await text("require('./inner.mjs').v")).toBe('2');
  expect(await text("edit('inner.mjs', '2', '4'); require('./inner.mjs').v")).toMatch(/cannot load an ES module again/);
});

test('a failed import says where, and works once the cause is mended', async () => {
  const { text, write } = startKernel({
    files: { 'a.mjs': "export { b } from './b.mjs';", 'bad.mjs': '\nexport const = 1;', 'bad.ts': 'let a: = 1' },
  });
  expect(await text("1;\nimport { b } from './a.mjs'")).toMatch(/Cannot find module.*b\.mjs.*\n {4}at line 2:/);
  write('b.mjs', 'export const b = 2;');
  expect(await text("import { b } from './a.mjs'; b")).toBe('2');
  expect(await text("import { c } from './a.mjs'")).toMatch(/no export named c\. It has: b\./);
  expect(await text("await import('./bad.mjs')")).toMatch(/^SyntaxError.*bad\.mjs:2/);
  expect(await text("await import('./bad.ts')")).toMatch(/bad\.ts has a syntax error/);
});
