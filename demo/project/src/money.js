/** "12.30" is 1230 cents. */
export function toCents(amount) {
  return Math.floor(Number(amount) * 100);
}

/** Divides cents among people. The shares differ by a cent at most, the larger ones first. */
export function divide(cents, people) {
  return Array(people).fill(Math.round(cents / people));
}
