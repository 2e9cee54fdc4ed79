import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { skillFile, world } from './support.js';

test('each kind is a plain file that can be created, read, updated and deleted', async () => {
  const where = world();
  const { api, harness } = where.open();
  await api.createMemory('m', 'A fact.');
  await api.createPromptNote('p', '---\nA rule.');
  await api.createSubagent('s', { description: 'Use for: reviews', prompt: 'Be strict.', model: 'small' });
  await api.createSkill('k', { description: 'Ships', text: 'Run make.' });
  await api.updateSubagent('s', { prompt: 'Be kind.', model: null });
  await api.updateSkill('k', { text: 'Run make ship.' });
  expect(where.tree()).toEqual({
    '.ouro/memory/m.md': 'A fact.\n',
    '.ouro/prompts/p.md': '---\n---\n---\nA rule.\n',
    '.ouro/subagents/s.md': '---\ndescription: "Use for: reviews"\n---\nBe kind.\n',
    '.ouro/skills/k/SKILL.md': '---\nname: k\ndescription: Ships\n---\nRun make ship.\n',
  });
  expect(await api.readPromptNote('p')).toBe('---\nA rule.');
  expect(harness.subagent('s')).toEqual({ prompt: 'Be kind.' });
  await Promise.all([api.deleteMemory('m'), api.deletePromptNote('p'), api.deleteSubagent('s'), api.deleteSkill('k')]);
  expect([where.tree(), where.has('.ouro/skills/k')]).toEqual([{}, false]);
  expect(() => harness.subagent('s')).toThrow(/no subagent s/);
});

test('an update keeps the fields and files that it does not know', async () => {
  const head = '---\n# Ours.\nname: k\ndescription: Old\nmetadata:\n  owner: infra\n---\nBody\n';
  const where = world({ '.ouro/skills/k/SKILL.md': head, '.ouro/skills/k/scripts/go.sh': 'go' });
  const { api } = where.open();
  await api.updateSkill('k', { description: 'New' });
  expect(where.tree('.ouro/skills/k')).toEqual({ 'SKILL.md': head.replace('Old', 'New'), 'scripts/go.sh': 'go' });
  await api.deleteSkill('k');
  expect(where.tree('.ouro/skills/k')).toEqual({ 'scripts/go.sh': 'go' });
});

test.each([
  ['createMemory', ['../../escape', 'x'], /A name is/],
  ['createMemory', ['a\n', 'x'], /A name is/],
  ['createMemory', ['a'.repeat(101), 'x'], /A name is/],
  ['createMemory', [{ name: 'a' }], /Got object/],
  ['createMemory', ['a', ['x']], /must be a string. Got an array/],
  ['createMemory', ['a', ' '], /empty/],
  ['createMemory', ['a', 'x\0'], /NUL/],
  ['createMemory', ['a', 'é'.repeat(500_001)], /at most 1,000,000 bytes/],
  ['createMemory', ['what_to_keep', 'x'], /exists. Use updateMemory/],
  ['createMemory', ['What_To_Keep', 'x'], /exists/],
  ['updateMemory', ['a', 'x'], /no memory a. There are: /],
  ['deleteMemory', ['what_to_keep'], /not the store's to delete/],
  ['createSubagent', ['a', 'Be strict.'], /Expected an object/],
  ['createSubagent', ['a', { description: 'd' }], /needs a prompt/],
  ['createSubagent', ['a', { prompt: 'p', description: 'd'.repeat(1025) }], /at most 1,024/],
  ['createSkill', ['a', { body: 'x' }], /no field "body"/],
  ['createSkill', ['a', { description: 'd' }], /needs text, code or a reference/],
  ['createSkill', ['a', { reference: { type: 'python', import: 'x' } }], /A reference looks like/],
  ['createSkill', ['a', { code: '1', reference: { import: './x.js' } }], /not both/],
  ['list', ['notes'], /The kinds are/],
])('%s refuses bad input and writes nothing (%#)', async (method, args, message) => {
  const where = world();
  const { api, harness } = where.open();
  await expect(api[method](...args)).rejects.toThrow(message);
  expect([where.has('.ouro'), harness.log()]).toEqual([false, []]);
});

test('calls take effect in order without await, and one failure does not stop the next', async () => {
  const { api } = world().open();
  const calls = [
    api.createMemory('m', '1'),
    api.createMemory('m', '2'),
    api.updateMemory('m', '3'),
    api.readMemory('m'),
  ];
  const results = await Promise.allSettled(calls);
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled', 'fulfilled']);
  expect(results[3].value).toBe('3');
});

test('--learn session keeps edits for that session alone, and off refuses them', async () => {
  const where = world({ '.ouro/memory/old.md': 'Old.' });
  const { api } = where.open({ learn: 'session', session: 'one' });
  await api.createMemory('m', 'Only here.');
  await api.deleteMemory('old');
  expect(where.tree()).toEqual({ '.ouro/memory/old.md': 'Old.' });
  const resumed = where.open({ session: 'one' }).harness.promptSection('');
  expect([resumed.includes('Only here.'), resumed.includes('Old.')]).toEqual([true, false]);
  expect(where.nextPrompt()).not.toContain('Only here.');
  await expect(where.open({ learn: 'off' }).api.createMemory('n', 'x')).rejects.toThrow(/--learn off/);
});

test("an agent never writes the user's scope or a team's folder", async () => {
  const where = world({
    '../home/memory/mine.md': 'Mine.',
    'skills/plain/SKILL.md': skillFile('Plain'),
    'skills/rich/SKILL.md': skillFile('Rich'),
    'skills/rich/go.sh': 'go',
  });
  const team = where.tree('skills');
  const { api } = where.open();
  await expect(api.deleteMemory('mine')).rejects.toThrow(/not the store's/);
  await api.updateMemory('mine', 'Ours.');
  await api.updateSkill('plain', { text: 'Better.' });
  await expect(api.updateSkill('rich', { text: 'Better.' })).rejects.toThrow(/more files, such as go.sh/);
  expect([where.read('../home/memory/mine.md'), where.tree('skills')]).toEqual(['Mine.', team]);
  expect([await api.readMemory('mine'), (await api.readSkill('plain')).text]).toEqual(['Ours.', 'Better.']);
});

test("in the home folder, where .ouro is the user's scope, edits stay in the session", async () => {
  const where = world();
  expect(await where.open({ home: where.path('.ouro') }).api.createMemory('m', 'x')).toContain('(session)');
  expect(where.has('.ouro/memory')).toBe(false);
});

test.each(['.ouro', '.ouro/skills', '.ouro/skills/k'])(
  'a link at %s leads no write outside the store',
  async (link) => {
    const where = world({ '../outside/keep.txt': 'Kept.' });
    where.link(link, '../outside');
    const { api, harness } = where.open();
    await expect(api.createSkill('k', { text: 'x' })).rejects.toThrow(/symbolic link/);
    expect([where.tree('../outside'), harness.log()]).toEqual([{ 'keep.txt': 'Kept.' }, []]);
  },
);

test('a linked entry is read, and neither it nor its target is written', async () => {
  const where = world({ '../notes.md': 'Shared.' });
  where.link('.ouro/memory/m.md', '../notes.md');
  const { api } = where.open();
  await expect(api.updateMemory('m', 'x')).rejects.toThrow(/symbolic link/);
  await expect(api.deleteMemory('m')).rejects.toThrow(/symbolic link/);
  expect([await api.readMemory('m'), where.read('../notes.md')]).toEqual(['Shared.', 'Shared.']);
});

test.each([
  `-----BEGIN OPENSSH ${'PRIVATE'} KEY-----`,
  `Use ${'sk'}-${'a1'.repeat(20)}`,
  `${'ghp'}_${'a1'.repeat(18)}`,
  `${'AKIA'}${'A1'.repeat(8)}`,
  `postgres://app:${'x9'.repeat(7)}@db/app`,
  `API_TOKEN=${'f0'.repeat(16)}`,
  'Log in with correct horse battery',
])('a secret is refused and not repeated (%#)', async (text) => {
  const { api } = world().open({ kernel: { env: { DB_PASSWORD: 'correct horse battery' } } });
  const error = await api.createMemory('m', text).catch((error) => error);
  expect(error.message).toMatch(/seems to hold/);
  expect(error.message).not.toContain(text.slice(-12));
});

test('talk of secrets is not one', async () => {
  const text = `Use postgres://postgres:postgres@localhost:5432/test. The token is in $NPM_TOKEN; token = process.env.TOKEN.
See task-runner-configuration-for-the-v2-pipeline and commit ${'3f'.repeat(20)}. Call token verifySignedSessionCookie.`;
  await expect(world().open().api.createMemory('m', text)).resolves.toMatch(/create memory m/);
});

test('the journal says who, why and what, and rollbacks go back one change at a time', async () => {
  const where = world();
  const { api, harness } = where.open();
  await api.createMemory('m', 'One.');
  await api.updateMemory('m', 'Two.', { reason: 'It moved.' });
  await api.updateMemory('m', 'Two.');
  await api.deleteMemory('m');
  expect(harness.log().map(({ summary }) => summary)).toEqual([
    'delete memory m',
    'update memory m',
    'create memory m',
  ]);
  expect(harness.log()[1]).toMatchObject({ id: '2', author: 'root', reason: 'It moved.' });
  expect(harness.log()[1].diff).toContain('-One.\n+Two.');
  for (const expected of [{ 'memory/m.md': 'Two.\n' }, { 'memory/m.md': 'One.\n' }, {}]) {
    await harness.rollback();
    expect(where.tree('.ouro')).toEqual(expected);
  }
  await expect(harness.rollback()).rejects.toThrow(/no change to roll back/);
  await expect(harness.rollback('2')).rejects.toThrow(/already/);
  await expect(harness.rollback('99')).rejects.toThrow(/no change 99/);
  await harness.rollback('6');
  expect(where.read('.ouro/memory/m.md')).toBe('One.\n');
  expect((await harness.rollback()).undoes).toBe('1');
});

test("a rollback does not overwrite a person's later edit", async () => {
  const where = world();
  const { api, harness } = where.open();
  await api.createMemory('m', 'One.');
  where.write('.ouro/memory/m.md', 'By hand.');
  await expect(harness.rollback()).rejects.toThrow(/m.md has changed since change 1/);
  expect(where.read('.ouro/memory/m.md')).toBe('By hand.');
});

test('a rollback passes over a damaged record and a session that is gone', async () => {
  const where = world();
  const { api, harness, notices } = where.open();
  await api.createMemory('first', 'x');
  await api.createMemory('second', 'x');
  await where.open({ learn: 'session', session: 'gone' }).api.createMemory('third', 'x');
  rmSync(where.path('../home/sessions/gone'), { recursive: true });
  where.write(`../home/${Object.keys(where.tree('../home')).find((file) => file.endsWith('/2.json'))}`, '{"vers');
  expect((await harness.rollback()).undoes).toBe('1');
  expect(notices).toEqual([expect.stringMatching(/Skipped the journal record .*2.json/)]);
});
