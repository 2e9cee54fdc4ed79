import assert from 'node:assert/strict';
import { test } from 'node:test';
import { evaluate } from '../src/evaluate.js';
import { parse } from '../src/parse.js';
import { print } from '../src/print.js';

test('prints only the parentheses that matter', () => {
  assert.equal(print(parse('((a*b))+(c-(d-1))')), 'a * b + (c - (d - 1))');
});

test('raises to a power', () => {
  assert.equal(evaluate(parse('3 * r ^ 2'), { r: 2 }), 12);
});
