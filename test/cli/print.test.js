import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cell, say } from '../support/endpoint.js';
import { makeProject, parseLines, runCommand, runOuro, startOuro, wordsIn } from '../support/ouro.js';
import { never } from '../support/session.js';

const SERVER = ['--base-url', 'http://127.0.0.1:1/v1', '--model', 'm'];

test.each([
  [['--frobnicate'], '--frobnicate'],
  [[...SERVER, '-r', 'nope', 'Go.'], '"nope"'],
  [[...SERVER, '-c', 'Go.'], 'no session'],
  [[...SERVER, '--context', 'absent.txt', 'Go.'], 'absent.txt'],
  [[...SERVER, '--cwd', 'absent', 'Go.'], 'absent is not a folder'],
  [[...SERVER, '--approve', 'Go.'], '--approve needs'],
  [[...SERVER, '--verify', 'Go.'], 'needs --gate'],
  [SERVER, 'no task'],
  [['Go.'], 'ANTHROPIC_API_KEY'],
])('%j exits 2 with one line, no JSON and no session', async (args, cause) => {
  const { code, stdout, stderr, project } = await runCommand(['--mode', 'json', ...args]);
  expect([code, stdout, stderr.trimEnd().split('\n')]).toEqual([2, '', [expect.stringContaining(cause)]]);
  const sessions = join(project.home, 'sessions');
  expect(existsSync(sessions) ? readdirSync(sessions) : []).toEqual([]);
});

test('--help and --version print to stdout', async () => {
  expect((await runCommand(['--help'])).stdout).toMatch(/--gate-retries N +Failures/);
  expect((await runCommand(['--version'])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test("on a failure the model's claim is not the last word, and its escapes reach no terminal", async () => {
  const script = [cell("console.log('\\x1b]0;title\\x07shown')"), say('\x1b[2JAll tests pass.')];
  const { code, stdout, stderr } = await runOuro({
    mode: 'text',
    script,
    args: ['--gate', 'false', '--gate-retries', '0'],
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/^All tests pass\.\n\nouro: failed\./);
  expect(stderr).toMatch(/shown[\s\S]*✗ false[\s\S]*ouro: failed/);
  expect(stdout + stderr).not.toContain('\x1b');
});

test('a large answer comes whole through a pipe, and a reader that leaves is no fault', async () => {
  const script = [cell("rlm.finish('x'.repeat(3e6))")];
  expect((await runOuro({ mode: 'text', script })).stdout).toHaveLength(3e6 + 1);
  const { child, finished } = await startOuro({ mode: 'text', script });
  child.stdout.destroy();
  expect(await finished).toMatchObject({ code: 0, stderr: expect.not.stringContaining('EPIPE') });
});

test('a long stdin becomes context, which a resume still has', async () => {
  const first = await runOuro({ stdin: `\uFEFFstart ${'é'.repeat(20_000)} end`, script: [cell('context.length')] });
  expect(first.results).toEqual(['20010']);
  expect(first.last.raw.length).toBeLessThan(10_000);
  const second = await runOuro({ project: first.project, args: ['-c'], script: [cell('context.slice(-3)')] });
  expect(second.results.at(-1)).toBe('end');
});

test('a silent stdin is given up with a notice, unless - asks for it', async () => {
  const waiting = await startOuro({ stdin: null, args: ['-'] });
  expect((await runOuro({ stdin: null })).stderr).toContain('stdin is open but silent');
  waiting.child.stdin.end('late input');
  expect(wordsIn((await waiting.finished).last)).toContain('late input');
});

test('SIGTERM ends the run with its result and exit code 143', async () => {
  const { child, endpoint, finished } = await startOuro({ script: never });
  await expect.poll(() => endpoint.requests).toHaveLength(1);
  child.kill('SIGTERM');
  expect(await finished).toMatchObject({ code: 143, result: { type: 'result', status: 'interrupted' } });
});

test('a second process is offered a fork, which has the history and variables and leaves the original alone', async () => {
  const project = makeProject();
  const owner = await startOuro({ project, prompt: 'Original task.', script: [cell('const kept = 9; 0'), never] });
  await expect.poll(() => owner.endpoint.requests).toHaveLength(2);
  const { id } = parseLines(owner.output.stdout.split('\n')[0])[0];
  const before = readFileSync(project.logFile(id), 'utf8');
  expect(await runOuro({ project, args: ['-c'] })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`--fork ${id}`),
  });
  const fork = await runOuro({ project, args: ['--fork', id.slice(0, 6)], script: [cell('kept')] });
  expect(wordsIn(fork.last)).toContain('Original task.');
  expect(fork.results.at(-1)).toMatch(/9$/);
  expect(readFileSync(project.logFile(id), 'utf8')).toBe(before);
  const listed = (await runCommand(['sessions'], { project })).stdout;
  expect(listed.split('\n', 2).map((line) => line.split(' ')[0])).toEqual([fork.result.session, id]);
  owner.child.kill('SIGKILL');
  await owner.finished;
  expect((await runOuro({ project, args: ['-r', id] })).code).toBe(0);
});

test('--no-session leaves nothing, and works where the home cannot be written', async () => {
  const project = makeProject({ '../file': '', '../tmp/.keep': '' });
  chmodSync(join(project.root, 'file'), 0o400);
  const env = { OURO_HOME: join(project.root, 'file', 'home'), TMPDIR: join(project.root, 'tmp') };
  expect(await runOuro({ project, env })).toMatchObject({ code: 2, stderr: expect.stringContaining('--no-session') });
  expect((await runOuro({ project, env, args: ['--no-session', '--gate', 'true'], script: [cell('1')] })).code).toBe(0);
  expect(readdirSync(env.TMPDIR)).toEqual(['.keep']);
});

test("an untrusted project's settings are ignored with a notice", async () => {
  const project = makeProject({ '.ouro/settings.toml': 'gate = "touch ran"' });
  expect((await runOuro({ project })).stderr).toContain('--trust');
  expect(project.has('ran')).toBe(false);
  expect((await runOuro({ project, args: ['--trust'] })).result.status).toBe('passed');
});

test('a session moves between dialects', async () => {
  const project = makeProject();
  let run;
  for (const dialect of ['messages', 'responses', 'chat', 'messages']) {
    const script = [{ ...cell(`'${dialect}'`), thinking: 'Hm.' }];
    run = await runOuro({ project, script, args: ['--dialect', dialect, ...(run ? ['-c'] : [])] });
  }
  expect(run.results.map((text) => text.split('\n').at(-1))).toEqual(['messages', 'responses', 'chat', 'messages']);
});
