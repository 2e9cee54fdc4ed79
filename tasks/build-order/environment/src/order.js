/** The targets that `goal` needs, each after its inputs. */
export function buildOrder(rules, goal, path = []) {
  if (!rules.has(goal)) return [];
  if (path.includes(goal)) throw new Error(`Cycle: ${[...path, goal].join(' -> ')}`);
  const before = rules.get(goal).flatMap((input) => buildOrder(rules, input, [...path, goal]));
  return [...before, goal];
}
