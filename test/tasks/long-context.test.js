import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeJournal } from '../../tasks/long-context/generator/journal.mjs';
import { makeProject } from '../support/ouro.js';

const ROOT = join(import.meta.dirname, '../..');

test('the seed fixes the journal, and the size is the one asked for', () => {
  const [first, again, other] = [1, 1, 2].map((seed) => writeJournal(seed, 100_000).text);
  expect([first === again, first === other]).toEqual([true, false]);
  expect(first.length - 100_000).toSatisfy((over) => over >= 0 && over < 200);
});

test('the answers follow from the text, and need its rare wordings', () => {
  const project = makeProject({ 'verifier/reward.txt': '' });
  const env = { STATE_DIR: project.dir, LOGS_DIR: project.dir };
  const run = (script, ...args) =>
    execFileSync(process.execPath, [join(ROOT, script), ...args], { cwd: project.dir, env });
  const rewardAfter = (...scripts) => {
    for (const script of [...scripts, 'tests/grade.mjs']) run(`tasks/long-context/${script}`);
    return Number(project.read('verifier/reward.txt'));
  };
  run('tasks/long-context/generator/main.mjs', '3', '500000', project.dir);
  expect(rewardAfter()).toBe(0);
  expect(rewardAfter('solution/solve.mjs')).toBe(1);
  project.write('journal.txt', project.read('journal.txt').replace(/.* Struck .*\n/g, ''));
  expect(rewardAfter('solution/solve.mjs')).toBeLessThan(1);
});
