export const parseCents = (text) => Math.floor(Number(text) * 100);

export const formatCents = (cents) => `${Math.trunc(cents / 100)}.${String(Math.abs(cents % 100)).padStart(2, '0')}`;

export const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);

export const percentOf = (cents, rate) => Math.round(cents * (rate / 100));

/** Shares `cents` in proportion to `weights`. */
export function allocate(cents, weights) {
  const whole = sum(weights);
  return weights.map((weight) => Math.round((cents * weight) / whole));
}
