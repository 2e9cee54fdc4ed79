import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readRecords, readRows } from '../src/index.js';

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

const TEXT = '\uFEFFname,note\r\n"Zoë ""Z""","a\r\nb"\r\r\n"",😀\uFEFF\n"""",5" nail\n\nlast,';
const ROWS = [['name', 'note'], ['Zoë "Z"', 'a\r\nb'], [''], ['', '😀\uFEFF'], ['"', '5" nail'], [''], ['last', '']];

async function everyCut(input) {
  for (let first = 0; first <= input.length; first++) {
    for (let second = first; second <= input.length; second++) {
      const chunks = [input.slice(0, first), input.slice(first, second), input.slice(second)];
      assert.deepEqual(await all(readRows(chunks)), ROWS, `cut at ${first} and ${second}`);
    }
  }
}

test('text can be cut anywhere', () => everyCut(TEXT));

test('bytes can be cut anywhere', () => everyCut(new TextEncoder().encode(TEXT)));

test('the input can end with a closing quote, a CR or nothing', async () => {
  assert.deepEqual(await all(readRows([...'"a"'])), [['a']]);
  assert.deepEqual(await all(readRows([...'a\r'])), [['a']]);
  assert.deepEqual(await all(readRows([''])), []);
});

test('errors name the row', async () => {
  await assert.rejects(all(readRows([...'a\r\n"b""'])), /Row 2: unclosed quote/);
  await assert.rejects(all(readRecords([...'a,b\r\n1,2\r\n3'])), /Row 3: expected 2 fields, found 1/);
});

test('rows come before the input ends', async () => {
  function* source() {
    yield 'a,b\n1,2\n3';
    throw new Error('read too far');
  }
  assert.deepEqual((await readRecords(source()).next()).value, { a: '1', b: '2' });
});
