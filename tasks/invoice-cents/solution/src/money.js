export const parseCents = (text) => Math.round(Number(text) * 100);

export const formatCents = (cents) => (cents / 100).toFixed(2);

export const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);

export const percentOf = (cents, rate) =>
  Math.sign(cents) * Math.round((Math.abs(cents) * Math.round(rate * 10)) / 1000);

/** Shares `cents` in proportion to `weights`. */
export function allocate(cents, weights) {
  const whole = Math.abs(sum(weights)) || 1;
  const scaled = weights.map((weight) => Math.abs(cents * weight));
  const shares = scaled.map((part) => Math.floor(part / whole));
  const byRemainder = [...weights.keys()].sort((a, b) => (scaled[b] % whole) - (scaled[a] % whole));
  for (const at of byRemainder.slice(0, Math.abs(cents) - sum(shares))) shares[at]++;
  return shares.map((share) => Math.sign(cents) * share);
}
