import { buildOrder } from './order.js';
import { parseRules } from './rules.js';

export function plan(text, goal, changed) {
  const rules = parseRules(text);
  if (!rules.has(goal)) throw new Error(`No rule for ${goal}`);
  const edited = (target) => rules.get(target).some((input) => changed.includes(input));
  const stale = (target) => edited(target) || rules.get(target).some((input) => rules.has(input) && edited(input));
  return buildOrder(rules, goal).filter(stale);
}
