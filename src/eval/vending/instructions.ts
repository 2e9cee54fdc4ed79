import template from './instructions.md';
import { CEILING_SPREAD, CEILINGS, type Market, PRODUCTS, RULES, SUPPLIERS } from './rules.ts';

const percent = (share: number): string => `${Math.round(share * 100)}%`;
const table = (head: string[], rows: (string | number)[][]): string =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

/** Every figure comes from the rules that the simulation runs on, so the two cannot drift apart. */
export function instructionsFor({ target }: Market): string {
  const suppliers = Object.entries(SUPPLIERS).map(([name, { markup, fee, minimum, days, lateChance, lateDays }]) => {
    const delay = lateChance > 0 ? `, and ${lateDays} more for ${percent(lateChance)} of orders` : '';
    return [name, `${percent(markup)} of list cost`, fee, minimum, days + delay];
  });
  const values: Record<string, string | number> = {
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
  return template.replace(/\{\{(\w+)\}\}/g, (_, name: string) => String(values[name]));
}
