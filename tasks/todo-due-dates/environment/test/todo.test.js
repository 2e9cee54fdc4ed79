import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { test } from 'node:test';
import { run } from '../src/commands.js';

const folder = mkdtempSync(`${tmpdir()}/todo-`);
process.on('exit', () => rmSync(folder, { recursive: true }));

const todoIn = (name) => (line) => run(line.split(' '), { file: `${folder}/${name}`, today: '2024-02-27' });

test('ticks an item off', () => {
  const todo = todoIn('done');
  todo('add Buy milk');
  todo('done 1');
  assert.equal(todo('list'), '1 [x] Buy milk');
});

test('shows a due date', () => {
  const todo = todoIn('due');
  todo('add Pay rent --due 2024-03-01');
  assert.equal(todo('list'), '1 [ ] Pay rent (due 2024-03-01)');
});
