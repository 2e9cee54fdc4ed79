const command = `echo "ok 1 - adds ($RUN ms)"; echo "duration_ms: $RUN.5"
if (( RUN % 3 )); then echo 'ok 2 - drains'; else echo 'not ok 2 - drains'; exit 1; fi`;
const report = await skill(command, { runs: 6, parallel: 2 });
assert.deepEqual([report.verdict, report.runs, report.failures], ['flaky', 6, 2]);
assert.deepEqual(report.clues, [{ line: 'not ok 2 - drains', runs: 2 }]);
assert.equal((await skill('true', { runs: 2 })).verdict, 'never failed');
assert.equal((await skill('false', { runs: 2 })).verdict, 'always fails');
assert.equal((await skill('true', { seconds: 0 })).runs, 1);
