import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { evaluate } from '../src/evaluate.js';
import { parse } from '../src/parse.js';
import { print } from '../src/print.js';

function treesWith(operators) {
  if (operators === 0) return [{ type: 'name', name: 'x' }];
  const trees = treesWith(operators - 1).map((operand) => ({ type: 'negate', operand }));
  for (let onLeft = 0; onLeft < operators; onLeft++) {
    for (const left of treesWith(onLeft)) {
      for (const right of treesWith(operators - 1 - onLeft)) {
        for (const operator of '-*^') trees.push({ type: 'binary', operator, left, right });
      }
    }
  }
  return trees;
}

test('precedence and grouping', () => {
  const cases = {
    '2^3^2': 512,
    '-2^2': -4,
    '(-2)^2': 4,
    '2^-1*4': 2,
    '2^-1^2': 0.5,
    '--x': 3,
    '1--x': 4,
    '8/-2/2': -2,
    '-x+1': -2,
  };
  for (const [text, value] of Object.entries(cases)) assert.equal(evaluate(parse(text), { x: 3 }), value, text);
});

test('the shape of the nodes', () => {
  const one = { type: 'number', value: 1 };
  assert.deepEqual(parse('-1*1'), {
    type: 'binary',
    operator: '*',
    left: { type: 'negate', operand: one },
    right: one,
  });
});

test('spacing', () => {
  assert.equal(print(parse('(-(a))^(-(b^c))-(-(-d))')), '(-a) ^ -b ^ c - --d');
});

test('every small tree prints as itself, and needs each of its parentheses', () => {
  for (const tree of [1, 2, 3, 4].flatMap(treesWith)) {
    const text = print(tree);
    assert.deepEqual(parse(text), tree, text);
    const open = [];
    for (const [at, char] of [...text].entries()) {
      if (char === '(') open.push(at);
      if (char !== ')') continue;
      const start = open.pop();
      assert.ok(
        !isDeepStrictEqual(parse(text.slice(0, start) + text.slice(start + 1, at) + text.slice(at + 1)), tree),
        text,
      );
    }
  }
});

test('errors say where', () => {
  for (const [text, at] of [
    ['2 ^', 3],
    ['^ 2', 0],
    ['2 ^ * 3', 4],
    ['-', 1],
    ['(-2', 3],
    ['+2', 0],
  ]) {
    assert.throws(() => parse(text), { name: 'SyntaxError', message: new RegExp(`at ${at}$`) }, text);
  }
});
