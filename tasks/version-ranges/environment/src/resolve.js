import { satisfies } from './range.js';
import { compare } from './version.js';

/** For each package, the latest version in `registry` that meets all of its ranges. */
export function resolve(registry, requirements) {
  const chosen = {};
  for (const [name, ranges] of Object.entries(requirements)) {
    const fitting = (registry[name] ?? []).filter((version) => ranges.every((range) => satisfies(version, range)));
    if (fitting.length === 0) throw new Error(`No version of ${name} meets ${ranges.join(' and ')}`);
    chosen[name] = fitting.sort(compare).at(-1);
  }
  return chosen;
}
