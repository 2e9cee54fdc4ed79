import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { edit } from '../../../src/repl/globals/edit.ts';
import { read } from '../../../src/repl/globals/read.ts';
import { write } from '../../../src/repl/globals/write.ts';
import { currentCell } from '../../../src/repl/host.ts';
import { workIn } from './scratch.js';

const raw = (path) => fs.readFileSync(path, 'latin1');
const bytes = (text) => Buffer.from(text, 'latin1');
const numbered = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => `line ${from + n}\n`).join('');

beforeEach(() => void currentCell().edits.splice(0));

describe('read', () => {
  test('gives the text, or lines from 1 and inclusive', () => {
    workIn({ a: '\uFEFFone\r\ntwo\r\nthree' });
    expect([read('a'), read('a', 'utf8')]).toEqual(['one\r\ntwo\r\nthree', 'one\r\ntwo\r\nthree']);
    expect([read('a', { from: 2, to: 2 }), read('a', 2, 9), read('a', { to: 1 })]).toEqual([
      'two\r\n',
      'two\r\nthree',
      'one\r\n',
    ]);
  });

  test('says what to do about what it cannot read', () => {
    workIn({ a: 'one\n', 'folder/b.png': bytes('\x89PNG\0') });
    execFileSync('mkfifo', ['pipe']);
    expect(() => read('none')).toThrow(/none does not exist/);
    expect(() => read('folder')).toThrow(/glob/);
    expect(() => read('folder/b.png')).toThrow(/show/);
    expect(() => read('pipe')).toThrow(/not a regular file/);
    expect(() => read('a', { from: 5 })).toThrow(/only 1 line\./);
    expect(() => read('a', { offset: 5 })).toThrow(/are \{from, to\}, not \{ offset: 5 \}/);
    expect(() => read(undefined)).toThrow(/needs a path/);
  });
});

describe('write', () => {
  test('makes folders, and writes shorter text and bytes exactly', () => {
    workIn();
    write('deep/er/a', 'a long text');
    write('deep/er/a', 'é');
    write('b', new Uint8Array([0, 255]));
    write('empty', '');
    expect([raw('deep/er/a'), raw('b'), raw('empty')]).toEqual(['\xc3\xa9', '\0\xff', '']);
  });

  test('loses nothing to a wrong argument, or to a trip through read', () => {
    workIn({ a: 'kept', bom: '\uFEFFa', latin: bytes('caf\xe9') });
    expect(() => write('a', undefined)).toThrow(/got undefined/);
    expect(() => write('a', Promise.resolve('x'))).toThrow(/await it/);
    expect(() => write('a', 'more', { append: true })).toThrow(/appendFileSync/);
    expect(() => write('latin', `${read('latin')}!`)).toThrow(/not UTF-8.*edit/);
    write('bom', `${read('bom')}b`);
    expect([raw('a'), raw('latin'), raw('bom')]).toEqual(['kept', 'caf\xe9', '\xef\xbb\xbfab']);
  });
});

describe('edit', () => {
  test.each([
    ['bytes that are not UTF-8', '\xff\xfe\xe9 old \x80', 'old', 'né', '\xff\xfe\xe9 n\xc3\xa9 \x80'],
    ['mixed line ends', 'a\nb\r\nc\nd\r\n', 'a\nb\nc', 'a\nb\nx\ny', 'a\nb\r\nx\ny\nd\r\n'],
    ['a last line with no end', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['CRLF given for an LF file', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
    ['a match that starts at a line end', 'a\r\nb\r\n', '\nb', '', 'a\r\n'],
    ['patterns of String.replace', 'a', 'a', "$&$$$'", "$&$$$'"],
  ])('%s', (_, before, old, next, after) => {
    workIn({ a: bytes(before) });
    edit('a', old, next);
    expect(raw('a')).toBe(after);
  });

  test('links and mode stay, for write too', () => {
    workIn({ script: 'one' });
    fs.chmodSync('script', 0o755);
    fs.symlinkSync('script', 'soft');
    fs.linkSync('script', 'hard');
    write('soft', 'two');
    edit('soft', 'two', 'three');
    edit('hard', 'three', 'four');
    expect([raw('script'), fs.statSync('script').mode & 0o777, fs.readlinkSync('soft')]).toEqual([
      'four',
      0o755,
      'script',
    ]);
    expect(fs.readdirSync('.')).toEqual(['hard', 'script', 'soft']);
  });

  test('several matches are listed, overlapping ones too, and `all` takes them', () => {
    workIn({ a: 'x\r\ny\r\nx\r\n', b: 'aaa' });
    expect(() => edit('a', 'x', 'z')).toThrow(/2 matches in a, at lines 1, 3/);
    expect(() => edit('b', 'aa', 'z')).toThrow(/2 matches/);
    expect(edit('a', 'x', 'z', { all: true })).toBe('Edited a in 2 places');
    expect([raw('a'), raw('b')]).toEqual(['z\r\ny\r\nz\r\n', 'aaa']);
  });

  test('no match shows the nearest text', () => {
    workIn({ a: `${numbered(1, 30)}function sum(a, b) {\n\treturn a - b;\n}\n${numbered(34, 60)}` });
    expect(() => edit('a', 'function sum(a, b) {\n  return a - b;', '')).toThrow(
      /white space, and is at line 31:\nfunction sum\(a, b\) \{\n\treturn a - b;$/,
    );
    expect(() => edit('a', 'return a * b', '')).toThrow(/at line 32:\n\treturn a - b;$/);
    expect(() => edit('a', 'zebra', '')).toThrow(/Nothing in it is close/);
    expect(() => edit('a', /sum/, '')).toThrow(/exact old text/);
    expect(() => edit('a', '', 'x')).toThrow(/exact old text/);
    expect(() => edit('none', 'a', 'b')).toThrow(/write\(\) makes/);
  });

  test('the lock of a process that died is taken over', () => {
    workIn({ a: 'one' });
    const lock = `.ouro-lock-${fs.statSync('a').ino}`;
    fs.mkdirSync(lock);
    fs.utimesSync(lock, 1, 1);
    edit('a', 'one', 'two');
    expect([raw('a'), fs.readdirSync('.')]).toEqual(['two', ['a']]);
  });

  const piece = fc.string({ unit: fc.constantFrom('a', 'b', '\n', ' ', 'é', '😀', '$&', '\\'), maxLength: 12 });

  test('it equals a plain replacement, in the line ends of the file', () => {
    workIn();
    const property = fc.property(
      piece,
      piece,
      piece,
      piece,
      fc.constantFrom('\n', '\r\n'),
      fc.boolean(),
      (left, old, right, next, end, all) => {
        fc.pre(old !== '');
        const text = `first\n${left}${old}${right}`;
        const saved = (plain) => plain.replaceAll('\n', end);
        fs.writeFileSync('a', saved(text));
        const ambiguous = !all && text.indexOf(old) !== text.lastIndexOf(old);
        if (ambiguous) expect(() => edit('a', old, next)).toThrow(/matches/);
        else edit('a', old, next, { all });
        expect(fs.readFileSync('a', 'utf8')).toBe(saved(ambiguous ? text : text.split(old).join(next)));
      },
    );
    fc.assert(property, { seed: 7, numRuns: 400 });
  });

  test('no byte outside the match changes, whatever the bytes', () => {
    workIn();
    const noise = fc.array(fc.constantFrom(0, 10, 13, 13, 97, 0x80, 0xc3, 0xff), { maxLength: 20 }).map(Buffer.from);
    const property = fc.property(noise, noise, piece, piece, (left, right, old, next) => {
      fs.writeFileSync('a', Buffer.concat([left, Buffer.from(`<${old}>`), right]));
      edit('a', `<${old}>`, `[${next}]`);
      const after = fs.readFileSync('a');
      const [start, end] = [left.length, after.length - right.length];
      expect([after.subarray(0, start), after.subarray(end)]).toEqual([left, right]);
      expect(after.toString('utf8', start, end).replaceAll('\r\n', '\n')).toBe(`[${next}]`);
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });
});

test('a change is recorded with three lines on each side, and within bounds', () => {
  const folder = workIn({ a: numbered(1, 20), blank: '\n\nx\n' });
  edit('a', 'line 10\n', 'ten\n');
  edit('blank', 'x', 'y');
  write('new', 'text');
  write('new', 'text');
  expect(currentCell().edits).toEqual([
    { path: `${folder}/a`, line: 7, before: numbered(7, 13), after: `${numbered(7, 9)}ten\n${numbered(11, 13)}` },
    { path: `${folder}/blank`, line: 1, before: '\n\nx\n', after: '\n\ny\n' },
    { path: `${folder}/new`, line: 1, before: null, after: 'text' },
  ]);
  write('large', 'x'.repeat(1e6));
  expect(currentCell().edits[3].after.length).toBeLessThan(17_000);
  for (let n = 0; n < 120; n++) write('new', `${n}`);
  expect(currentCell().edits).toHaveLength(100);
});
