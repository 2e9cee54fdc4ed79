export function parse(text) {
  const match = /^(\d+)\.(\d+)\.(\d+)$/.exec(text);
  if (!match) throw new TypeError(`Not a version: ${text}`);
  return match.slice(1).map(Number);
}

/** Negative if `a` is the earlier version, positive if it is the later one, and else 0. */
export function compare(a, b) {
  const [left, right] = [parse(a), parse(b)];
  return left[0] - right[0] || left[1] - right[1] || left[2] - right[2];
}
