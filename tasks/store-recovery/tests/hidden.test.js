import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import { Store } from '../src/store.js';

const folder = mkdtempSync(`${tmpdir()}/store-`);
process.on('exit', () => rmSync(folder, { recursive: true }));

const path = `${folder}/data`;
const line = (json) => `${createHash('sha256').update(json).digest('hex').slice(0, 8)} ${json}\n`;
const LINES = ['["a","día 😀"]', '["b",2]', '["a"]'].map(line);
const STATES = [{}, { a: 'día 😀' }, { a: 'día 😀', b: 2 }, { b: 2 }];
const stateOf = (store) => Object.fromEntries(store.keys().map((key) => [key, store.get(key)]));

test('a file cut at any byte opens, and takes new writes', () => {
  const bytes = Buffer.from(LINES.join(''));
  for (let length = 0; length <= bytes.length; length++) {
    const left = bytes.subarray(0, length);
    const expected = STATES[left.filter((byte) => byte === 10).length];
    writeFileSync(path, left);
    const store = new Store(path);
    assert.deepEqual(stateOf(store), expected, `cut at ${length}`);
    store.set('later', 1);
    assert.deepEqual(stateOf(new Store(path)), { ...expected, later: 1 }, `cut at ${length}`);
  }
});

test('damage is reported, and the file is left alone', () => {
  for (const damaged of [0, 1, 2]) {
    for (const tail of ['', 'torn']) {
      const text = LINES.map((each, at) => (at === damaged ? each.replace('["', '["x') : each)).join('') + tail;
      writeFileSync(path, text);
      assert.throws(() => new Store(path), new RegExp(`line ${damaged + 1}\\b`));
      assert.equal(readFileSync(path, 'utf8'), text);
    }
  }
});

test('empty values are kept, and can be deleted', () => {
  const store = new Store(`${folder}/empty`);
  const values = { a: null, b: 0, c: '', d: false };
  for (const [key, value] of Object.entries(values)) store.set(key, value);
  assert.deepEqual(stateOf(new Store(`${folder}/empty`)), values);
  for (const key of store.keys()) store.delete(key);
  assert.deepEqual([store.keys(), new Store(`${folder}/empty`).keys()], [[], []]);
});

test('compaction leaves one record a key', () => {
  writeFileSync(path, LINES.join(''));
  const store = new Store(path);
  store.set('b', 3);
  store.compact();
  assert.equal(readFileSync(path, 'utf8'), line('["b",3]'));
});
