import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Editor } from '../src/editor.js';

test('typing replaces the selection', () => {
  const editor = new Editor('a cat');
  editor.select(2, 5);
  editor.type('dog');
  assert.deepEqual([editor.text, editor.selection], ['a dog', { from: 5, to: 5 }]);
});

test('undoes a change', () => {
  const editor = new Editor('a');
  editor.type('bc');
  assert.deepEqual([editor.undo(), editor.text], [true, 'a']);
});
