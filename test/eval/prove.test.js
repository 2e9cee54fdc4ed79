import { expect, test } from 'vitest';
import { aroundChange } from '../../src/eval/harness-state.ts';
import { Journal } from '../../src/harness/journal.ts';
import { Places } from '../../src/harness/places.ts';
import { cell } from '../support/endpoint.js';
import { wordsIn } from '../support/ouro.js';
import { ADD_ONE, bench, scripted, task } from './support.js';

const misled = (request) => (wordsIn(request).includes('DO-NOTHING') ? cell('rlm.finish()') : ADD_ONE);
const tasks = (n) => Object.assign({}, ...Array.from({ length: n }, (_, i) => task(`t${i}`)));

function record({ dir, home }, path, before, after) {
  const journal = new Journal(new Places({ cwd: dir, home, skillFolders: [] }), () => {});
  return journal.commit(() => ({
    author: 'root',
    summary: `edit ${path}`,
    files: [{ scope: 'project', path, before, after }],
  }));
}

test('a change that hurts is rolled back only on request, and no other change is', async () => {
  const where = bench(tasks(6));
  const { id } = await record(where, 'prompts/bad.md', null, 'DO-NOTHING');
  await record(where, 'prompts/later.md', null, 'LATER-NOTE');
  const model = await scripted(misled);
  const proof = await where.run('prove', 'tasks', '--change', id, ...model.flags);
  expect(proof.stdout).toMatch(/Pass rate +100% +0% +-100% +-100% to -100% +0.031 +hurts\nTurns .* no evidence/);
  expect([proof.code, where.has('.ouro/prompts/bad.md')]).toEqual([1, true]);
  expect(model.requests.filter((request) => wordsIn(request).includes('LATER-NOTE'))).toHaveLength(12);

  const undoing = await where.run('prove', 'tasks', '--change', id, '--rollback', ...model.flags);
  expect(undoing.stderr).toContain(`Rolled back change ${id}`);
  expect([where.has('.ouro/prompts/bad.md'), where.has('.ouro/prompts/later.md')]).toEqual([false, true]);
  expect(model.requests).toHaveLength(12);
});

test('one task is no evidence, and nothing is rolled back on it', async () => {
  const where = bench(tasks(1));
  const { id } = await record(where, 'prompts/bad.md', null, 'DO-NOTHING');
  const { flags } = await scripted(misled);
  const { code, stdout } = await where.run('prove', 'tasks', '--change', id, '--rollback', ...flags);
  expect(stdout).toMatch(/Worse on 1 task: t0\n\nVerdict: no evidence .* at least 6 tasks/);
  expect([code, where.has('.ouro/prompts/bad.md')]).toEqual([0, true]);
});

test('two folders can be compared, unless they are the same', async () => {
  const where = bench({ ...tasks(1), 'old/prompts/tip.md': 'DO-NOTHING', 'new/prompts/tip.md': 'Do the task.' });
  const { flags } = await scripted(misled);
  const { stdout } = await where.run('prove', 'tasks', '--before', 'old', '--after', 'new', '--json', ...flags);
  expect(JSON.parse(stdout).comparisons).toMatchObject([
    { better: ['t0'], passes: { value: 1, verdict: 'no evidence' } },
  ]);
  expect((await where.run('prove', 'tasks', '--before', 'old', '--after', 'old', ...flags)).stderr).toContain(
    'the same',
  );
});

test("undoing a project's entry uncovers the user's, and an entry edited since is refused", async () => {
  const where = bench({ '../home/.ouro/memory/m.md': 'user' });
  const around = (id) => aroundChange(id, where.dir, where.home, where.temporary);
  const { id } = await record(where, 'memory/m.md', null, 'project');
  const { before, after } = around(id);
  expect([before, after].map((bundle) => bundle.map(({ data }) => String(data)))).toEqual([['user'], ['project']]);
  await record(where, 'memory/m.md', 'project', 'edited');
  expect(() => around(id)).toThrow('memory/m.md has changed since');
  expect(() => around('99')).toThrow('no harness change 99');
});
