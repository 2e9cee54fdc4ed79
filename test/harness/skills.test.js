import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/package.ts';
import { skillFile, world } from './support.js';

test("a skill's code is imported at its first call, once, and again after each change", async () => {
  const where = world({ 'package.json': '{"type": "commonjs"}' });
  const { api, cell } = where.open();
  const code = (n) =>
    `let calls = 0; export default (x) => [x * ${n}, ++calls].join(); export const name = () => 'named';`;
  await api.createSkill('times', { code: code(2) });
  expect(await cell('const { times } = skills; await times(1); await times(21)')).toBe('42,2');
  await api.updateSkill('times', { code: code(3) });
  expect(await cell('await times(21)')).toBe('63,1');
  where.write('.ouro/skills/times/index.js', code(4));
  expect(await cell('await times(21) + await times.name()')).toBe('84,1named');
  expect(await cell('await times.typo()')).toContain('It offers: skills.times(), skills.times.name()');
  expect(await cell('skills.typo()')).toMatch(/no skill typo. There are: times/);
  await api.createSkill('prose', { text: 'Do it by hand.' });
  expect(await cell('await skills.prose()')).toContain("readSkill('prose')");
});

test("a reference names a module of the project's, which an update leaves alone", async () => {
  const where = world({ 'lib/retry.mjs': 'export const tries = () => 3;' });
  const { api, cell } = where.open();
  await api.createSkill('retry', { reference: { type: 'js', import: './lib/retry.mjs' } });
  expect(await cell('await skills.retry.tries()')).toBe('3');
  await api.updateSkill('retry', { code: 'export const tries = () => 5;' });
  expect(await cell('await skills.retry.tries()')).toBe('5');
  expect(await api.readSkill('retry')).not.toHaveProperty('reference');
  await api.deleteSkill('retry');
  expect(where.tree()).toEqual({ 'lib/retry.mjs': 'export const tries = () => 3;' });
});

test.each([
  [{ code: 'export default (' }, /does not import.*SyntaxError.* in index.js:1$/s],
  [{ reference: { import: './missing.js' } }, /does not import/],
  [{ code: 'export default () => 1', test: 'assert.equal(await skill(), 2)' }, /fails its test.*1 !== 2/s],
  [{ code: 'export default () => { throw new Error("Oops") }', test: 'skill(); 1' }, /fails its test.*Oops/s],
  [{ code: 'export default () => 1', test: 'process.exit(0)' }, /fails its test/],
  [{ code: "export default () => llm('Hi')", test: 'await skill()' }, /has no model/],
])('a skill that does not work is not saved (%#)', async (skill, message) => {
  const where = world();
  await expect(where.open({ session: 's' }).api.createSkill('k', skill)).rejects.toThrow(message);
  expect([where.has('.ouro'), readdirSync(where.path('../home/sessions/s/harness'))]).toEqual([false, []]);
});

test('new code must pass the stored test', async () => {
  const { api } = world().open();
  await api.createSkill('one', { code: 'export default () => 1', test: 'assert.equal(await skill(), 1)' });
  await expect(api.updateSkill('one', { code: 'export default () => 2' })).rejects.toThrow(/fails its test/);
  expect((await api.readSkill('one')).code).toBe('export default () => 1');
});

test('an interrupt ends a test that hangs, and saves nothing', async () => {
  const where = world();
  const controller = new AbortController();
  const skill = { text: 'x', test: "require('fs').writeFileSync('started', ''); while (true);" };
  const saving = where.open().harness.calls('root')['harness.createSkill'](['k', skill], controller.signal);
  await expect.poll(() => where.has('started')).toBe(true);
  controller.abort();
  await expect(saving).rejects.toThrow(/abort/);
  expect(where.has('.ouro')).toBe(false);
});

test("a held skill still finds its other files and the project's packages", async () => {
  const where = world({
    '.ouro/skills/k/SKILL.md': skillFile('Adds'),
    '.ouro/skills/k/part.mjs': 'export default 40;',
    'node_modules/two/index.js': 'module.exports = 2;',
  });
  const { harness, api, cell } = where.open();
  harness.hold();
  await api.updateSkill('k', { code: "import a from './part.mjs'; import b from 'two'; export default () => a + b;" });
  expect(await cell('await skills.k()')).toBe('42');
  await harness.release(true);
  expect(await cell('await skills.k()')).toBe('42');
  expect(Object.keys(where.tree('.ouro/skills/k')).sort()).toEqual(['SKILL.md', 'index.js', 'part.mjs']);
});

test.each(readdirSync(packagePath('skills')))('the built-in skill %s passes its own test', async (name) => {
  const { api } = world().open();
  const { test } = await api.readSkill(name);
  await expect(api.updateSkill(name, { test: `${test}\n// Again.` })).resolves.toMatch(/update skill/);
});

test("reviewDiff finds committed, changed and new files, and leaves git's state alone", async () => {
  const where = world({ 'kept.js': '1\n', 'changed.js': '1\n', '.gitignore': 'ignored\n' });
  const git = (script) => execFileSync('sh', ['-ec', script], { cwd: where.cwd, env: where.env });
  git(`git init -q; git config user.name t; git config user.email t@example.com; git add -A; git commit -qm 1; git tag start
    echo 2 > committed.js; git add -A; git commit -qm 2; echo 2 > changed.js; echo 2 > 'new é.js'; echo 2 > ignored`);
  const before = where.tree('.git');
  const { cell } = where.open();
  await cell('rlm.map = async ([{ allFiles }]) => [new Error(allFiles.join())]');
  const files = (base) => cell(`(await skills.reviewDiff({ base: '${base}' })).notReviewed[0].error`);
  expect(await files('start')).toBe('changed.js,committed.js,new é.js');
  expect(await files('HEAD')).toBe('changed.js,new é.js');
  expect(await files('$(touch x)')).toContain('Cannot find the changes since $(touch x)');
  expect(where.tree('.git')).toEqual(before);
});
