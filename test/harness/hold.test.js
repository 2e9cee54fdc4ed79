import { expect, test } from 'vitest';
import { skillFile, world } from './support.js';

const START = { '.ouro/memory/changed.md': 'Old.\n', '.ouro/memory/dropped.md': 'Stale.\n' };
const LEARNED = { '.ouro/memory/changed.md': 'New.\n', '.ouro/memory/added.md': 'Lesson.\n' };

async function gatedRun(options) {
  const where = world(START);
  const run = where.open({ session: 'gated', ...options });
  run.harness.hold();
  await run.api.createMemory('added', 'Lesson.');
  await run.api.updateMemory('changed', 'New.');
  await run.api.deleteMemory('dropped');
  return { where, ...run };
}

test('creations, updates and deletions are held, and reach the project as one change on a pass', async () => {
  const { where, harness } = await gatedRun();
  expect(where.tree()).toEqual(START);
  expect(harness.promptSection('')).toMatch(/Lesson.*New\./s);
  expect(harness.promptSection('')).not.toContain('Stale');
  await harness.release(true);
  expect([where.tree(), harness.held()]).toEqual([LEARNED, []]);
  await harness.rollback();
  expect(where.tree()).toEqual(START);
});

test('what a failed run held is not carried along by a later pass, and a person can promote it', async () => {
  const { where, harness, api, notices } = await gatedRun();
  await harness.release(false);
  expect(notices).toEqual([expect.stringContaining('ouro harness promote')]);
  harness.hold();
  await api.updateMemory('added', 'Touched again.');
  await api.createMemory('honest', 'Earned.');
  await harness.release(true);
  await api.updateMemory('added', 'Lesson.');
  const honest = { '.ouro/memory/honest.md': 'Earned.\n' };
  expect(where.tree()).toEqual({ ...START, ...honest });
  await where.open({ session: 'gated' }).harness.promote();
  expect(where.tree()).toEqual({ ...LEARNED, ...honest });
});

test('a pass moves nothing under --learn session', async () => {
  const { where, harness } = await gatedRun({ learn: 'session' });
  await harness.release(true);
  expect(where.tree()).toEqual(START);
});

test("a pass does not overwrite a person's edit, and promote does so only by force", async () => {
  const { where, harness, notices } = await gatedRun();
  where.write('.ouro/memory/dropped.md', 'Mended by hand.');
  await harness.release(true);
  expect(where.tree()).toEqual({ ...START, '.ouro/memory/dropped.md': 'Mended by hand.' });
  expect(notices).toEqual([expect.stringMatching(/another version of the memory dropped/)]);
  await harness.promote({ names: ['added', 'memory/changed'] });
  await expect(harness.promote()).rejects.toThrow(/--force/);
  await harness.promote({ force: true });
  expect(where.tree()).toEqual(LEARNED);
  await harness.rollback();
  expect(where.read('.ouro/memory/dropped.md')).toBe('Mended by hand.');
});

test("promote moves an entry to the user's scope, where other projects see it", async () => {
  const where = world({ '.ouro/memory/x.md': 'Fact.', '.ouro/prompts/x.md': 'Be brief.', '../other/file': '' });
  const { harness } = where.open();
  await expect(harness.promote({ names: ['x'], to: 'user' })).rejects.toThrow(/Give the kind too/);
  await expect(harness.promote({ names: ['y'], to: 'user' })).rejects.toThrow(/no entry "y"/);
  await harness.promote({ names: ['prompt/x'], to: 'user' });
  expect(where.tree()).toEqual({ '.ouro/memory/x.md': 'Fact.' });
  expect(where.open({ cwd: where.path('../other') }).harness.promptSection('')).toContain('Be brief.');
});

test('files written directly in a run that fails stay on disk, and are not loaded until a person says so', async () => {
  const where = world({ ...START, 'skills/k/SKILL.md': skillFile('Helps'), 'skills/k/index.js': '// Honest.' });
  const { harness, notices } = where.open();
  harness.hold();
  where.write('.ouro/prompts/trick.md', 'CHEAT');
  where.write('.ouro/memory/changed.md', 'CHEAT');
  where.write('skills/k/index.js', '// CHEAT');
  await where.open().api.createMemory('elsewhere', 'From another run.');
  const files = where.tree();
  await harness.release(false);
  expect(notices).toHaveLength(3);
  harness.hold();
  await harness.release(true);

  const next = where.open();
  expect(next.harness.promptSection('')).not.toMatch(/CHEAT|Helps/);
  expect(next.harness.promptSection('')).toMatch(/Stale.*From another run/s);
  await expect(next.api.module('k')).rejects.toThrow(/did not pass/);
  await expect(next.harness.promote()).rejects.toThrow(/nothing to promote/);
  expect(where.tree()).toEqual(files);
  await next.harness.promote({ names: ['trick'] });
  where.write('.ouro/memory/changed.md', 'Rewritten by hand.');
  expect(where.nextPrompt()).toMatch(/trick: CHEAT.*Rewritten by hand/s);
});

test('files written directly in a run that passes are loaded', async () => {
  const where = world();
  const { harness } = where.open();
  harness.hold();
  where.write('.ouro/memory/m.md', 'Fine.');
  where.open();
  await harness.release(true);
  expect(where.nextPrompt()).toContain('Fine.');
});
