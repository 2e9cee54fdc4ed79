import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildInvoice } from '../src/invoice.js';

const line = (price, taxRate = 0) => ({ name: 'Item', price, quantity: 1, taxRate });

test('adds tax', () => {
  assert.equal(buildInvoice({ lines: [line('10.00', 20)] }).total, 1200);
});

test('takes off the whole discount', () => {
  assert.equal(buildInvoice({ lines: [line('5'), line('5'), line('5')], discount: '1' }).total, 1400);
});
