import { buildOrder } from './order.js';
import { parseRules } from './rules.js';

export function plan(text, goal, changed) {
  const rules = parseRules(text);
  if (!rules.has(goal)) throw new Error(`No rule for ${goal}`);
  const stale = new Set(changed);
  const order = buildOrder(rules, goal);
  for (const target of order) if (rules.get(target).some((input) => stale.has(input))) stale.add(target);
  return order.filter((target) => stale.has(target));
}
