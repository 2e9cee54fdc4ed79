/** The tokens of a formula, the last of which has the type `end`. */
export function tokenize(text) {
  const tokens = [];
  for (const { 0: value, 1: number, 2: name, 3: symbol, index } of text.matchAll(
    /(\d+(?:\.\d+)?)|([a-z]\w*)|([-+*/^()])|\S/gi,
  )) {
    if (!number && !name && !symbol) throw new SyntaxError(`Unexpected ${value} at ${index}`);
    tokens.push({ type: symbol ?? (name ? 'name' : 'number'), value, index });
  }
  return [...tokens, { type: 'end', value: 'end', index: text.length }];
}
