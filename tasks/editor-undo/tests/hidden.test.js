import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Editor } from '../src/editor.js';

function keys(editor, text) {
  for (const char of text) editor.type(char);
  return editor;
}

/** The text after each undo, until none is left. */
function unwind(editor) {
  const texts = [];
  while (texts.length < 200 && editor.undo()) texts.push(editor.text);
  return texts;
}

test('text and selection come back in both directions', () => {
  const editor = new Editor('a-b-c');
  const heard = [];
  editor.select(2, 3);
  editor.replaceAll('-', '++');
  editor.select(0);
  editor.onChange(({ text, selection }) => heard.push(`${text} ${selection.from} ${selection.to}`));
  assert.deepEqual([editor.undo(), editor.undo(), editor.redo(), editor.redo()], [true, false, true, false]);
  assert.deepEqual(heard, ['a-b-c 2 3', 'a++b++c 6 6']);
});

test('keys join, and line feeds, pastes and backspaces stand alone', () => {
  const editor = keys(new Editor(), 'a😀\n\nb');
  editor.type('cd');
  keys(editor, 'ef').backspace();
  keys(editor, 'g');
  assert.deepEqual(unwind(editor), [
    'a😀\n\nbcde',
    'a😀\n\nbcdef',
    'a😀\n\nbcd',
    'a😀\n\nb',
    'a😀\n\n',
    'a😀\n',
    'a😀',
    '',
  ]);
});

test('select and redo end a run of keys', () => {
  const editor = keys(new Editor(), 'ab');
  editor.select(2);
  keys(editor, 'cd').undo();
  editor.redo();
  keys(editor, 'e').select(0, 5);
  assert.deepEqual(unwind(keys(editor, 'xy')), ['abcde', 'abcd', 'ab', '']);
});

test('only a real change drops what can be redone', () => {
  const editor = keys(new Editor('x'), 'a');
  editor.undo();
  editor.backspace();
  editor.replaceAll('x', 'x');
  assert.equal(editor.redo(), true);
  editor.undo();
  assert.equal(keys(editor, 'b').redo(), false);
});

test('the oldest steps are forgotten', () => {
  const editor = keys(new Editor('', { historyLimit: 2 }), 'a\nb');
  assert.deepEqual([unwind(editor), editor.modified], [['a\n', 'a'], true]);
  assert.equal(unwind(keys(new Editor(), '\n'.repeat(150))).length, 100);
});

test('modified follows the place in the history', () => {
  const editor = keys(new Editor(), 'a');
  const states = [];
  for (const act of ['markSaved', 'b', 'undo', 'undo', 'redo', 'undo', 'c']) {
    if (act.length === 1) editor.type(act);
    else editor[act]();
    states.push(editor.modified);
  }
  assert.deepEqual(states, [false, true, false, true, false, true, true]);
});
