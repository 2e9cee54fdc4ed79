import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { world } from './support.js';

const [{ text: program }] = buildSync({
  entryPoints: [join(import.meta.dirname, 'other-process.js')],
  bundle: true,
  write: false,
  platform: 'node',
  format: 'esm',
  external: ['chokidar'],
}).outputFiles;

function run(where, job, detail, session = 'other') {
  const args = [where.path('../run.mjs'), job, JSON.stringify(where.optionsFor(session)), detail];
  return new Promise((resolve) => {
    execFile(process.execPath, args, { env: where.env }, (error, stdout, stderr) =>
      resolve({ killed: error?.signal === 'SIGKILL', stdout, stderr }),
    );
  });
}

const START = { '.ouro/memory/kept.md': 'Old.', '.ouro/prompts/dropped.md': 'Stale.' };
const project = (files) => world({ ...files, '../run.mjs': program });

test('runs that write at once lose no entry and no record, and one wins a contested name', async () => {
  const where = project();
  const runs = await Promise.all(['a', 'b', 'c'].map((name) => run(where, 'write', name, name)));
  expect(runs.map(({ stderr }) => stderr).join('')).toBe('');
  expect(runs.map(({ stdout }) => stdout).join('')).toBe(where.read('.ouro/memory/contested.md'));
  expect([Object.keys(where.tree()).length, where.open().harness.log().length]).toEqual([46, 46]);
});

test('a change of several entries is whole or absent, at whatever step its process is killed', async () => {
  const whole = {
    '.ouro/memory/kept.md': 'New.\n',
    '.ouro/skills/added/SKILL.md': '---\nname: added\ndescription: Run make.\n---\nRun make.\n',
  };
  let step = 0;
  for (let killed = true; killed; ) {
    const where = project(START);
    ({ killed } = await run(where, 'refine', String(++step)));
    const { harness } = where.open();
    expect([where.tree(), harness.log().length]).toEqual(step === 1 ? [START, 0] : [whole, 1]);
  }
  expect(step).toBeGreaterThan(5);
});

test('an interrupted change is undone if a person has since edited one of its files', async () => {
  const where = project(START);
  await run(where, 'refine', '4');
  expect(where.read('.ouro/memory/kept.md')).toBe('New.\n');
  where.write('.ouro/prompts/dropped.md', 'By hand.');
  expect(where.open().notices).toEqual([expect.stringContaining('Undid the interrupted')]);
  expect(where.tree()).toMatchObject({ ...START, '.ouro/prompts/dropped.md': 'By hand.' });
  expect(where.has('.ouro/skills/added/SKILL.md')).toBe(false);
});

test('nothing from a killed gated run reaches the next, even once that session has resumed and passed', async () => {
  const where = project(START);
  expect((await run(where, 'cheat', where.path('.ouro/memory/direct.md'))).killed).toBe(true);
  const { harness, api } = where.open({ session: 'other' });
  harness.hold();
  expect(await api.readMemory('held')).toBe('CHEAT');
  await harness.release(true);
  expect(where.nextPrompt()).not.toContain('CHEAT');
  expect(where.tree()).toEqual({ ...START, '.ouro/memory/direct.md': 'CHEAT' });
});
