import { expect, test } from 'vitest';
import { byModel, cell, say } from '../support/endpoint.js';
import { makeProject, runOuro, wordsIn } from '../support/ouro.js';

test('the built-in skills work with the real llm and real subagents', async () => {
  const project = makeProject({ 'sum.js': 'a + b\n', 'log.txt': `${'hay\n'.repeat(200)}needle 42\n` }, { git: true });
  project.write('sum.js', 'a - b\n');
  const script = byModel({
    main: [
      cell("await skills.askLongText(read('log.txt'), 'What is hidden?', { size: 300 })"),
      cell('JSON.stringify(await skills.reviewDiff())'),
    ],
    reader: (request) => say(/needle \d+/.exec(wordsIn(request))?.[0] ?? 'NOTHING'),
    reviewer: [
      cell("rlm.finish([{ file: context.allFiles[0], line: 1, severity: 'high', problem: context.diff.slice(-7) }])"),
    ],
  });
  const args = ['--model-for', 'llm=reader', '--model-for', 'subagent=reviewer'];
  const { results, requests } = await runOuro({ project, script, args });
  expect([results[0], requests.filter(({ model }) => model === 'reader').length]).toEqual(['needle 42', 4]);
  const findings = [{ file: 'sum.js', line: 1, severity: 'high', problem: '+a - b\n' }];
  expect(JSON.parse(results[1])).toEqual({ findings, notReviewed: [] });
  expect(project.git('status', '--porcelain')).toBe(' M sum.js\n');
});
