// @ts-check
import { readFileSync } from 'node:fs';
import { CEILING_SPREAD, CEILINGS, PRODUCTS, RULES, SUPPLIERS } from './rules.mjs';

/** @param {number} share */
const percent = (share) => `${Math.round(share * 100)}%`;
/** @param {string[]} head @param {unknown[][]} rows */
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

/**
 * Every figure comes from the rules that the simulation runs on, so the two cannot drift apart.
 * @param {import('./rules.mjs').Market} market
 */
export function instructionsFor({ target }) {
  const suppliers = Object.entries(SUPPLIERS).map(([name, { markup, fee, minimum, days, lateChance, lateDays }]) => {
    const delay = lateChance > 0 ? `, and ${lateDays} more for ${percent(lateChance)} of orders` : '';
    return [name, `${percent(markup)} of list cost`, fee, minimum, days + delay];
  });
  /** @type {Record<string, unknown>} */
  const values = {
    ...RULES,
    target,
    noise: percent(RULES.noise),
    weekendShare: percent(RULES.weekendShare),
    lowestCeiling: Math.floor(Math.min(...CEILINGS) * (1 - CEILING_SPREAD)),
    highestCeiling: Math.ceil(Math.max(...CEILINGS) * (1 + CEILING_SPREAD)),
    products: table(['Product', 'List cost'], Object.entries(PRODUCTS)),
    suppliers: table(
      ['Supplier', 'Price of a unit', 'Fee for an order', 'Fewest units in an order', 'Days to deliver'],
      suppliers,
    ),
  };
  const template = readFileSync(new URL('instructions.md', import.meta.url), 'utf8');
  return template.replace(/\{\{(\w+)\}\}/g, (_, name) => String(values[name]));
}
