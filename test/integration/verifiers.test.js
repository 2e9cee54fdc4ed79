// The real `vf-eval`, its subprocess runtime and its interception server, in front of a scripted model.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cell, refuse, say } from '../support/endpoint.js';
import { BINARY, makeProject, parseLines, resultsIn, scriptedModel, wordsIn } from '../support/ouro.js';
import { packed } from './packed.js';
import { processesWith, pythonTools } from './python-tools.js';

const python = pythonTools();
const tarball = packed();

const turnOf = ({ messages }) => messages.filter(({ role }) => role === 'assistant').length;
/** verifiers overwrites the model's id, so a conversation is known by a word of its first message. */
const byTask = (scripts) => (request) => {
  const steps = scripts[Object.keys(scripts).find((word) => request.messages[0].text.includes(word))];
  const step = steps[Math.min(turnOf(request), steps.length - 1)];
  return typeof step === 'function' ? step(request) : step;
};
const repeatResult = (request) => say(resultsIn(request).at(-1).trim().split('\n').at(-1));

async function evaluate(script, { rows = [{ prompt: 'Find it.' }], rollouts = 1, tools, harness, agent, env } = {}) {
  const [project, endpoint] = [makeProject(), await scriptedModel(script)];
  const seat = {
    runtime: { type: 'subprocess' },
    harness: { id: 'ouro-agent', command: BINARY, ...harness },
    ...agent,
  };
  const config = {
    model: 'scripted',
    push: false,
    num_rollouts: rollouts,
    client: { base_url: endpoint.url, api_key_var: 'UPSTREAM_API_KEY' },
    run: { name: 'run' },
    env: {
      taskset: { id: 'sample-tasks', rows, task: { tools } },
      interception: { type: 'server' },
      ...(env?.(seat) ?? { agent: seat }),
    },
  };
  project.write('eval.json', JSON.stringify(config));
  const { code, output } = await python('vf-eval', ['@', 'eval.json', '--no-rich'], project);
  expect(code, output).toBe(0);
  const traces = parseLines(readFileSync(join(project.dir, 'outputs/run/traces.jsonl'), 'utf8'))
    .flatMap((episode) => episode.traces)
    .sort((a, b) => a.task.data.idx - b.task.data.idx);
  await expect.poll(() => processesWith(project.root)).toEqual([]);
  expect(traces.filter(({ id }) => existsSync(`/tmp/ouro-${id}`))).toEqual([]);
  expect(existsSync(project.home)).toBe(false);
  return { traces, requests: endpoint.requests };
}

const summary = ({ ok, errors, rewards, metrics, info }) => ({
  ok,
  error: errors?.at(-1)?.message,
  reward: rewards.correct?.score,
  branches: metrics.branches,
  status: info?.ouro?.status,
});
const SOLVED = { ok: true, error: undefined, reward: 1, branches: 1, status: 'done' };

test.for([
  ['chat', '/v1/chat/completions'],
  ['responses', '/v1/responses'],
  ['messages', '/v1/messages'],
])('%s: a tool task is one branch, and a subagent adds one', async ([dialect, path]) => {
  const script = byTask({
    VAULT: [
      { ...cell("help('mcp.vault')"), thinking: 'Look first.', text: 'Looking.' },
      { calls: [...cell('const key = 7').calls, ...cell('(await mcp.vault.unlock({key})).result').calls] },
      repeatResult,
    ],
    // The child speaks last, and the root's answer is still the one that counts.
    DELEGATE: [cell("const reply = await rlm('CHILD').result(); rlm.finish(reply.length * 7)")],
    CHILD: [cell('1'), say('a word')],
  });
  const rows = [{ prompt: 'Open the VAULT.', system_prompt: '--Be brief.' }, { prompt: 'DELEGATE it.' }];
  const { traces, requests } = await evaluate(script, { rows, tools: {}, harness: { tarball, flags: { dialect } } });
  expect(traces.map(summary)).toEqual([SOLVED, { ...SOLVED, branches: 2 }]);
  expect(new Set(requests.map(({ url }) => url))).toEqual(new Set([path]));
  const last = requests.findLast(({ messages }) => messages[0].text.includes('VAULT'));
  expect(last.tools).toEqual(['js']);
  expect(last.system).toContain('--Be brief.');
  expect(resultsIn(last)[0]).toContain('mcp.vault.unlock({key: integer})');
});

test('a failed gate, a repaired one and a retried request are scored, each on one branch', async () => {
  const refusals = [refuse(503, 'Busy.')];
  const once = () => refusals.pop() ?? cell("write('done', '')");
  const script = byTask({
    FAIL: [say('41')],
    REPAIR: [say('41'), cell("write('done', '')"), say('42')],
    RETRY: [once, say('42')],
  });
  const rows = ['FAIL', 'REPAIR', 'RETRY'].map((prompt) => ({ prompt }));
  const { traces } = await evaluate(script, { rows, harness: { flags: { gate: ['test -e done'], gate_retries: 1 } } });
  const passed = { ...SOLVED, status: 'passed' };
  expect(traces.map(summary)).toEqual([{ ...SOLVED, reward: 0, status: 'failed' }, passed, passed]);
  expect(traces.map(({ metrics }) => metrics.ouro_passed)).toEqual([0, 1, 1]);
});

test('`rollout stopped` ends the whole tree, and the rollout is scored', async () => {
  const script = byTask({ ALONE: [cell('1')], PARENT: [cell("await rlm('CHILD').result()")], CHILD: [cell('1')] });
  const rows = [{ prompt: 'ALONE' }, { prompt: 'PARENT' }];
  const { traces, requests } = await evaluate(script, {
    rows,
    agent: { max_turns: 3 },
    harness: { flags: { autonomous: true } },
  });
  expect(traces.map(summary)).toMatchObject(Array(2).fill({ ok: true, reward: 0, status: 'limit' }));
  for (const trace of traces) {
    expect(trace.stop_condition).toBe('max_turns');
    expect(trace.info.ouro.reason).toContain('rollout stopped');
  }
  expect(requests).toHaveLength(6);
});

test('32 rollouts run at once, each with its own state, and leave nothing behind', async () => {
  const everyone = {};
  everyone.promise = new Promise((resolve) => Object.assign(everyone, { resolve }));
  let arrived = 0;
  const waitForAll = async () => {
    if (++arrived === 32) everyone.resolve();
    await everyone.promise;
    return cell("(await rlm.harness.list('memory')).filter(({name}) => name.startsWith('mine')).length * 42");
  };
  const start = cell(
    "await sh('sleep 1000 &'); await rlm.harness.createMemory('mine' + process.pid, 'x'); process.env.OURO_HOME",
  );
  const { traces, requests } = await evaluate(byTask({ Find: [start, waitForAll, repeatResult] }), { rollouts: 32 });
  expect(traces.map(summary)).toEqual(Array(32).fill(SOLVED));
  expect(traces.map(({ metrics }) => metrics.files)).toEqual(Array(32).fill(0));
  expect(new Set(requests.flatMap((request) => resultsIn(request).slice(0, 1))).size).toBe(32);
});

test('a timeout ends ouro and what its cells started', async () => {
  const script = [cell("await sh('setsid sleep 1000 & sleep 1000')")];
  const { traces, requests } = await evaluate(script, { agent: { timeout: { rollout: 10 } } });
  expect(summary(traces[0])).toMatchObject({ ok: true, reward: 0, status: undefined });
  expect(requests).toHaveLength(1);
});

test('prompts arrive as they are, and skills are found', async () => {
  const skills = makeProject({ 'greet/SKILL.md': '---\nname: greet\ndescription: Greets warmly.\n---\nSay hello.' });
  const prompts = ['-', '--help $(exit) `x` \'"\\ 😀', 'é'.repeat(20_000), 'x'.repeat(200_000)];
  const rows = [...prompts, [{ role: 'user', content: [{ type: 'text', text: 'In parts.' }] }]].map((prompt) => ({
    prompt,
  }));
  const { traces, requests } = await evaluate(() => say('42'), {
    rows,
    harness: { skills: [join(skills.dir, 'greet')] },
  });
  expect(traces.map(summary)).toEqual(Array(5).fill(SOLVED));
  const sent = requests.map(({ messages }) => messages.at(-1).text);
  for (const prompt of [...prompts.slice(0, 3), 'In parts.'])
    expect(sent.some((text) => text.endsWith(prompt))).toBe(true);
  expect(sent.filter((text) => text.includes('Your task is in `context`.'))).toHaveLength(1);
  expect(wordsIn(requests[0])).toContain('Greets warmly.');
});

test('a conversation with a simulated user keeps its variables and its one branch', async () => {
  const script = byTask({
    'How can I help': [say('Remember 42.'), say('What was it?'), say('END')],
    Remember: [cell('const kept = 42'), say('Noted.'), cell('kept'), repeatResult],
  });
  const env = (seat) => ({ id: 'user-sim', done_marker: 'END', assistant: seat, user: seat });
  const { traces } = await evaluate(script, { env });
  expect(summary(traces.find(({ agent }) => agent.name === 'assistant'))).toEqual(SOLVED);
});

test.for([
  ['a refused request', { script: [refuse(401, 'Wrong key.')] }, 'Wrong key.'],
  ['a wrong flag', { harness: { flags: { 'max-turns': 'many' } } }, '--max-turns must be'],
  ['a missing ouro', { harness: { command: 'no-such-ouro' } }, 'There is no no-such-ouro'],
  ['a crash with exit code 1', { harness: { env: { NODE_OPTIONS: '--require=./absent.js' } } }, 'exited 1'],
])('%s is an error that names its cause', async ([, { script, ...options }, cause]) => {
  const { traces } = await evaluate(script, options);
  expect(summary(traces[0])).toMatchObject({ ok: false, reward: undefined, error: expect.stringContaining(cause) });
});
