import assert from 'node:assert/strict';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import { Store } from '../src/store.js';

const folder = mkdtempSync(`${tmpdir()}/store-`);
process.on('exit', () => rmSync(folder, { recursive: true }));

test('keeps what was written', () => {
  new Store(`${folder}/kept`).set('a', 1);
  assert.equal(new Store(`${folder}/kept`).get('a'), 1);
});

test('opens after a crash', () => {
  new Store(`${folder}/torn`).set('a', 1);
  appendFileSync(`${folder}/torn`, '3fa1');
  assert.equal(new Store(`${folder}/torn`).get('a'), 1);
});
