import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import { run } from '../src/commands.js';
import { UsageError } from '../src/errors.js';

process.env.TZ = 'America/New_York';
const folder = mkdtempSync(`${tmpdir()}/todo-`);
process.on('exit', () => rmSync(folder, { recursive: true }));

const file = `${folder}/list.json`;
const todo = (line) => run(line.split(' '), { file, today: '2024-02-27' });
const stored = () => readFileSync(file, 'utf8');

function start(...lines) {
  rmSync(file, { force: true });
  for (const line of lines) todo(line);
}

test('dated items come first', () => {
  start('add a', 'add --due +3 b c', 'add d --due 2024-02-26 e', 'add f --due +0', 'add g --due 2024-02-26', 'done 5');
  assert.deepEqual(todo('list').split('\n'), [
    '3 [ ] d e (overdue 2024-02-26)',
    '5 [x] g (due 2024-02-26)',
    '4 [ ] f (due 2024-02-27)',
    '2 [ ] b c (due 2024-03-01)',
    '1 [ ] a',
  ]);
  assert.equal(todo('list --overdue'), '3 [ ] d e (overdue 2024-02-26)');
});

test('a date can be changed and removed', () => {
  start('add a --due +1', 'add b');
  assert.deepEqual([todo('due 2 +20'), todo('due 1 none')], ['Updated 2', 'Updated 1']);
  assert.equal(todo('list'), '2 [ ] b (due 2024-03-18)\n1 [ ] a');
});

test('bad input changes nothing', () => {
  start('add a');
  const before = stored();
  const dates = ['2023-02-29', '2024-13-01', '2024-3-1', '+1.5', '-1', 'soon'];
  for (const line of [
    ...dates.map((date) => `add b --due ${date}`),
    'add b --due',
    'add --due +1',
    'due 1',
    'due 9 +1',
  ]) {
    assert.throws(() => todo(line), UsageError, line);
  }
  assert.equal(stored(), before);
});

test('ids are not used again', () => {
  start('add a', 'add b', 'remove 2');
  assert.equal(todo('add c'), 'Added 3');
});

test('an old file is converted by a change alone', () => {
  const old = '[{"id":2,"text":"a","done":true},{"id":7,"text":"b","done":false}]';
  writeFileSync(file, old);
  assert.deepEqual([todo('list'), stored()], ['2 [x] a\n7 [ ] b', old]);
  todo('remove 7');
  assert.deepEqual(JSON.parse(stored()), {
    version: 2,
    nextId: 8,
    items: [{ id: 2, text: 'a', done: true, due: null }],
  });
});

test('a later version is refused', () => {
  const later = '{"version":3,"nextId":1,"items":[]}';
  writeFileSync(file, later);
  for (const line of ['list', 'add a']) assert.throws(() => todo(line), UsageError);
  assert.equal(stored(), later);
});
