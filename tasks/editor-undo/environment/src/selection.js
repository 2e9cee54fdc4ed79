export const caretAt = (offset) => ({ from: offset, to: offset });

/** Where `offset` is after `changes`. One at or inside a change moves to its end. */
export function mapOffset(offset, changes) {
  let shift = 0;
  for (const { from, to, insert } of changes) {
    if (offset < from) break;
    if (offset <= to) return from + shift + insert.length;
    shift += insert.length - (to - from);
  }
  return offset + shift;
}
