import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readRows } from '../src/index.js';

async function rowsOf(...chunks) {
  const rows = [];
  for await (const row of readRows(chunks)) rows.push(row);
  return rows;
}

test('reads quoted fields', async () => {
  assert.deepEqual(await rowsOf('"a,b","say ""hi"""\n'), [['a,b', 'say "hi"']]);
});

test('reads a line end that is cut in two', async () => {
  assert.deepEqual(await rowsOf('a\r', '\nb\r\n'), [['a'], ['b']]);
});
