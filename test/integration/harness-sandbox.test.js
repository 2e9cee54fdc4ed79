import { expect, test } from 'vitest';
import { cell } from '../support/endpoint.js';
import { makeProject, runOuro } from '../support/ouro.js';

test.each([
  ['workspace', 'project'],
  ['workspace', 'session'],
  ['read-only', 'project'],
])('under --sandbox %s --learn %s, skills of every scope run, and their tests are confined', async (mode, learn) => {
  const project = makeProject({
    '../home/.ouro/skills/mine/SKILL.md': 'Mine.',
    '../home/.ouro/skills/mine/index.js': 'export default () => 2;',
    '../home/.ouro/settings.toml': '',
  });
  const confined = `assert(!require('fs').existsSync(${JSON.stringify(`${project.home}/settings.toml`)}))`;
  const skill = { code: 'export default () => 21', test: `assert.equal(await skill(), 21); ${confined}` };
  const script = [
    cell(`await rlm.harness.createSkill('made', ${JSON.stringify(skill)}); await skills.made() * await skills.mine()`),
    cell("(await skills.findFlaky('true', { runs: 1 })).verdict"),
  ];
  const { results } = await runOuro({ project, script, args: ['--sandbox', mode, '--learn', learn] });
  expect(results).toEqual(['42', 'never failed']);
  expect(project.has('.ouro/skills/made/index.js')).toBe(learn === 'project');
});
