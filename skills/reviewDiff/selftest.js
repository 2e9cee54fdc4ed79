const patchOf = (file) => `diff --git a/${file} b/${file}\n--- a/${file}\n+++ b/${file}\n@@ -1 +1 @@\n-old\n+new\n`;
const diff = ['a.js', 'package-lock.json', 'my file.js', 'c.js'].map(patchOf).join('');
const finding = (file, severity) => ({ file, line: 1, severity, problem: 'Wrong.' });

rlm.map = async (items, task) => {
  assert.deepEqual(items[0], { diff: patchOf('a.js'), allFiles: ['a.js', 'my file.js', 'c.js'] });
  assert.match(task, /races only/);
  return [[finding('a.js', 'low')], new Error('Out of turns.'), [finding('c.js', 'high')]];
};
assert.deepEqual(await skill({ diff, size: 100, focus: 'races only' }), {
  findings: [finding('c.js', 'high'), finding('a.js', 'low')],
  notReviewed: [{ files: ['my file.js'], error: 'Out of turns.' }],
});
await assert.rejects(skill({ diff: '' }), /no change/);
