import assert from 'node:assert/strict';
import { test } from 'node:test';
import { balances } from '../src/balances.js';

test('an even split', () => {
  assert.deepEqual(balances([{ paidBy: 'a', amount: '30.00', sharedBy: ['a', 'b'] }]), { a: 1500, b: -1500 });
});

test('a price keeps its last cent', () => {
  assert.equal(balances([{ paidBy: 'a', amount: '19.99', sharedBy: ['b'] }]).a, 1999);
});

test('an uneven split loses no money', () => {
  const owed = balances([{ paidBy: 'a', amount: '100.00', sharedBy: ['a', 'b', 'c'] }]);
  assert.equal(owed.a + owed.b + owed.c, 0);
});
