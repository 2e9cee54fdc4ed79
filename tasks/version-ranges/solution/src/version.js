export function parse(text) {
  const match = /^(\d+)\.(\d+)\.(\d+)(?:-([\da-z-]+(?:\.[\da-z-]+)*))?$/i.exec(text);
  if (!match) throw new TypeError(`Not a version: ${text}`);
  return { numbers: match.slice(1, 4).map(Number), tags: match[4]?.split('.') ?? [] };
}

function compareTags(a, b) {
  const [aIsNumber, bIsNumber] = [a, b].map((tag) => /^\d+$/.test(tag));
  if (aIsNumber && bIsNumber) return a - b;
  return bIsNumber - aIsNumber || (a > b) - (a < b);
}

/** Negative if `a` is the earlier version, positive if it is the later one, and else 0. */
export function compare(a, b) {
  const [left, right] = [parse(a), parse(b)];
  const orders = [
    ...left.numbers.map((number, at) => number - right.numbers[at]),
    (left.tags.length === 0) - (right.tags.length === 0),
    ...left.tags.slice(0, right.tags.length).map((tag, at) => compareTags(tag, right.tags[at])),
    left.tags.length - right.tags.length,
  ];
  return orders.find(Boolean) ?? 0;
}
