import { allocate, parseCents, percentOf, sum } from './money.js';

function taxesOn(lines) {
  const byRate = new Map();
  for (const { net, taxRate } of lines) byRate.set(taxRate, (byRate.get(taxRate) ?? 0) + net);
  return [...byRate].sort(([a], [b]) => a - b).map(([rate, net]) => ({ rate, tax: percentOf(net, rate) }));
}

export function buildInvoice({ lines, discount = '0' }) {
  const amounts = lines.map(({ price, quantity }) => parseCents(price) * quantity);
  const shares = allocate(parseCents(discount), amounts);
  const priced = lines.map(({ name, taxRate }, at) => ({ name, taxRate, net: amounts[at] - shares[at] }));
  const taxes = taxesOn(priced);
  const net = sum(priced.map((line) => line.net));
  return { lines: priced, taxes, net, total: net + sum(taxes.map(({ tax }) => tax)) };
}
