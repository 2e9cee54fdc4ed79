import assert from 'node:assert/strict';
import { test } from 'node:test';
import { formatInvoice } from '../src/format.js';
import { buildInvoice } from '../src/invoice.js';

const line = (price, taxRate = 0, quantity = 1) => ({ name: 'Item', price, quantity, taxRate });
const nets = (prices, discount) =>
  buildInvoice({ lines: prices.map((price) => line(price)), discount }).lines.map(({ net }) => net);

test('every price is read exactly', () => {
  for (let cents = 1; cents < 3000; cents++)
    assert.equal(buildInvoice({ lines: [line(String(cents / 100))] }).total, cents);
});

test('cents that are left go to the largest remainders, then to earlier lines', () => {
  assert.deepEqual(nets(['5', '5', '5'], '1'), [466, 467, 467]);
  assert.deepEqual(nets(['4', '1', '2'], '0.1'), [394, 99, 197]);
  assert.deepEqual(nets(['4', '1', '1'], '0.02'), [398, 100, 100]);
});

test('tax is rounded once for each rate, and rates are in order', () => {
  const { taxes } = buildInvoice({ lines: [line('0.05', 10), line('0.05', 10), line('1', 8.1)] });
  assert.deepEqual(taxes, [
    { rate: 8.1, tax: 8 },
    { rate: 10, tax: 1 },
  ]);
});

test('half a cent of tax rounds up at every rate', () => {
  for (let tenths = 1; tenths < 300; tenths += 2) {
    assert.equal(
      buildInvoice({ lines: [line('15', tenths / 10)] }).taxes[0].tax,
      (3 * tenths + 1) / 2,
      `${tenths / 10}%`,
    );
  }
});

test('a credit note cancels its invoice', () => {
  const amounts = ({ lines, taxes, net, total }) => [
    net,
    total,
    ...lines.map((it) => it.net),
    ...taxes.map((it) => it.tax),
  ];
  for (let cents = 0; cents < 200; cents++) {
    const [invoice, credit] = [1, -1].map((sign) => {
      const lines = [line('19.99', 10, 3 * sign), line('0.35', 10, sign), line('7.05', 2.5, sign)];
      return amounts(buildInvoice({ lines, discount: String((sign * cents) / 100) }));
    });
    assert.ok(
      invoice.every((amount, at) => amount + credit[at] === 0),
      `${invoice} against ${credit}`,
    );
  }
});

test('free lines make a total of 0', () => {
  assert.ok(buildInvoice({ lines: [line('0', 10)] }).total === 0);
});

test('a small negative amount keeps its sign', () => {
  assert.match(formatInvoice(buildInvoice({ lines: [line('0.05', 0, -1)] })), /Total +-0\.05$/);
});
