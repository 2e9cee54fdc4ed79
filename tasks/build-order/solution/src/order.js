/** The targets that `goal` needs, each after its inputs. */
export function buildOrder(rules, goal) {
  const finished = new Set();
  const entered = new Set([goal]);
  const path = [{ target: goal, next: 0 }];
  while (path.length > 0) {
    const top = path.at(-1);
    const input = rules.get(top.target)[top.next++];
    if (input === undefined) finished.add(path.pop().target);
    if (!rules.has(input) || finished.has(input)) continue;
    if (entered.has(input)) {
      const targets = path.map(({ target }) => target);
      throw new Error(`Cycle: ${[...targets.slice(targets.indexOf(input)), input].join(' -> ')}`);
    }
    entered.add(input);
    path.push({ target: input, next: 0 });
  }
  return [...finished];
}
