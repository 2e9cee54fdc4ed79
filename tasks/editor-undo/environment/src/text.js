/** Applies changes `{ from, to, insert }`, which are in order and do not overlap. */
export function applyChanges(text, changes) {
  let result = '';
  let at = 0;
  for (const { from, to, insert } of changes) {
    result += text.slice(at, from) + insert;
    at = to;
  }
  return result + text.slice(at);
}

/** Where the code point before `offset` starts. */
export const stepBack = (text, offset) => Math.max(0, offset - (text.codePointAt(offset - 2) > 0xffff ? 2 : 1));
