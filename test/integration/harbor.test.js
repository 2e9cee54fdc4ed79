// The real `harbor run`, with bubblewrap in the place of a container and a scripted model.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { byModel, cell, refuse, say } from '../support/endpoint.js';
import { makeProject, runCommand, runOuro, scriptedModel } from '../support/ouro.js';
import { packed } from './packed.js';
import { processesWith, pythonTools } from './python-tools.js';

const python = pythonTools();
const tarball = packed();

const TASK = {
  'task/instruction.md': 'Add one to $(the number) in `/app/n.txt`.',
  'task/environment/n.txt': '1',
  'task/tests/test.sh': '#!/bin/bash\n[ "$(cat /app/n.txt)" = 2 ]\necho $((! $?)) > /logs/verifier/reward.txt\n',
};

const validate = (file, project) => python('python', ['-m', 'harbor.utils.trajectory_validator', file], project);

async function trial(script, { flags = {}, format = 'openai_chat_completions', seconds = 300 } = {}) {
  const project = makeProject({ ...TASK, 'task/task.toml': `version = "1.0"\n[agent]\ntimeout_sec = ${seconds}\n` });
  const endpoint = await scriptedModel(script);
  const args = [
    ...['run', '--path', 'task', '--job-name', 'job', '--quiet', '--yes'],
    ...['--env', 'bubblewrap_environment:Bubblewrap', '--agent', 'ouro_agent.harbor:Ouro'],
    ...['--model', 'openai/main', '--base-url', endpoint.url, '--api-format', format, '--api-key-name', 'TEST_KEY'],
    ...['--ak', `tarball=${tarball}`, '--ak', `flags=${JSON.stringify(flags)}`, '--ae', `MARK=${project.root}`],
  ];
  const env = { SHARED_FOLDERS: dirname(dirname(process.execPath)), TEST_KEY: 'a-key-for-the-test' };
  const { code, output } = await python('harbor', args, project, env);
  expect(code, output).toBe(0);
  const job = join(project.dir, 'jobs/job');
  const folder = join(
    job,
    readdirSync(job).find((name) => name.startsWith('task__')),
  );
  await expect.poll(() => processesWith(project.root)).toEqual([]);
  const result = JSON.parse(readFileSync(join(folder, 'result.json'), 'utf8'));
  return { result, project, requests: endpoint.requests, trajectory: join(folder, 'agent/trajectory.json') };
}

test.for(['openai_chat_completions', 'openai_responses', 'anthropic_messages'])(
  '%s: a trial installs ouro, is graded, and leaves a valid trajectory with its subagent',
  async (format) => {
    const script = byModel({
      main: [cell("write('n.txt', await rlm('Add.', {model: 'sub', context: read('n.txt')}).result())"), say('Added.')],
      sub: [cell('rlm.finish(String(+context + 1))')],
    });
    const { result, project, requests, trajectory } = await trial(script, { format });
    expect(result.exception_info).toBeNull();
    expect(result.verifier_result.rewards).toEqual({ reward: 1 });
    expect(result.agent_result.n_output_tokens).toBeGreaterThan(0);
    expect(result.agent_result.metadata.ouro).toMatchObject({ status: 'done', answer: 'Added.', modelCalls: 3 });
    expect(requests[0].messages[0].text).toBe(TASK['task/instruction.md']);
    expect(await validate(trajectory, project)).toMatchObject({ code: 0 });
    expect(JSON.parse(readFileSync(trajectory, 'utf8')).subagent_trajectories).toHaveLength(1);
  },
);

test('a failed gate is a reward of 0, and a refused request is an error', async () => {
  const failed = await trial(() => say('Done.'), { flags: { gate: ['grep 2 n.txt'], 'gate-retries': 0 } });
  expect(failed.result).toMatchObject({ exception_info: null, verifier_result: { rewards: { reward: 0 } } });
  const refused = await trial([refuse(401, 'Wrong key.')]);
  expect(refused.result.exception_info.exception_message).toContain('Wrong key.');
});

test("Harbor's timeout ends the agent before the tests run", async () => {
  const { result, project, trajectory } = await trial([cell("await sh('sleep 1000')")], { seconds: 10 });
  expect(result.exception_info.exception_type).toBe('AgentTimeoutError');
  expect(await validate(trajectory, project)).toMatchObject({ code: 0 });
});

test("Harbor's validator takes a run with gates and a compaction, and refuses a gap in its steps", async () => {
  const script = byModel({
    main: [{ ...cell('compact()'), thinking: 'Hm.' }, say('Done.'), cell("write('done', '')"), say('Done now.')],
    notes: [say('Notes.')],
  });
  const { project } = await runOuro({ script, args: ['--gate', 'test -e done', '--model-for', 'compact=notes'] });
  await runCommand(['export', '--format', 'atif', '--out', 'run.json'], { project });
  expect(await validate('run.json', project)).toMatchObject({ code: 0 });
  const whole = JSON.parse(project.read('run.json'));
  project.write('run.json', JSON.stringify({ ...whole, steps: whole.steps.toSpliced(1, 1) }));
  expect(await validate('run.json', project)).toMatchObject({ code: 1 });
});
