import { formatCents } from './money.js';

const row = (label, cents) => `${label.padEnd(20)}${formatCents(cents).padStart(10)}`;

export function formatInvoice({ lines, taxes, total }) {
  return [
    ...lines.map(({ name, net }) => row(name, net)),
    ...taxes.map(({ rate, tax }) => row(`Tax at ${rate}%`, tax)),
    row('Total', total),
  ].join('\n');
}
