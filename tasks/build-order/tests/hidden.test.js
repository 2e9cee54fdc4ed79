import assert from 'node:assert/strict';
import { test } from 'node:test';
import { plan } from '../src/plan.js';

const SIZE = 50_000;
const numbers = Array.from({ length: SIZE }, (_, at) => at);

test('the order is that of a depth-first walk', () => {
  const text = 'all: c b # both\nb: d e\nc: e d e\nd: x\ne: x\nother: x';
  assert.deepEqual(plan(text, 'all', ['x']), ['e', 'd', 'c', 'b', 'all']);
});

test('staleness travels all the way up, and no further', () => {
  const text = 'a: b fresh\nb: c\nc: d\nd: x\nfresh: y';
  assert.deepEqual(plan(text, 'a', ['x']), ['d', 'c', 'b', 'a']);
  assert.deepEqual(plan(text, 'a', []), []);
});

test('cycles are named exactly', () => {
  const text = 'top: ok a\nok: x\na: ok b\nb: c\nc: a\nself: self';
  assert.throws(() => plan(text, 'top', []), { message: 'Cycle: a -> b -> c -> a' });
  assert.throws(() => plan(text, 'self', []), { message: 'Cycle: self -> self' });
  assert.deepEqual(plan(text, 'ok', ['x']), ['ok']);
  assert.throws(() => plan(text, 'x', []), { message: 'No rule for x' });
});

test('a deep chain', () => {
  const text = numbers.map((at) => `t${at}: t${at + 1}`).join('\n');
  assert.equal(plan(text, 't0', [`t${SIZE}`]).join(), numbers.map((at) => `t${SIZE - 1 - at}`).join());
});

test('many shared dependencies', () => {
  const text = numbers.map((at) => `t${at}: t${at + 1} t${at + 2} t${at + 3} s${at}`).join('\n');
  assert.equal(
    plan(
      text,
      't0',
      numbers.map((at) => `s${at}`),
    ).length,
    SIZE,
  );
});
