/** A map from each target to its inputs. */
export function parseRules(text) {
  const rules = new Map();
  for (const [at, line] of text.split('\n').entries()) {
    const rule = line.replace(/#.*/, '').trim();
    if (!rule) continue;
    const match = /^([^\s:]+)\s*:(.*)$/.exec(rule);
    if (!match) throw new SyntaxError(`Line ${at + 1} is not a rule`);
    if (rules.has(match[1])) throw new SyntaxError(`Line ${at + 1} repeats the target ${match[1]}`);
    rules.set(match[1], match[2].split(/\s+/).filter(Boolean));
  }
  return rules;
}
