// @ts-check
const MODULUS = 2 ** 31 - 1;

/**
 * A multiplicative congruential generator: the same seed gives the same numbers on every machine.
 * @param {number} seed
 */
export function randomFor(seed) {
  let state = 1 + ((seed * 1_000_003) % (MODULUS - 1));
  /** @param {number} limit */
  function below(limit) {
    state = (state * 48_271) % MODULUS;
    return Math.floor((state / MODULUS) * limit);
  }
  /** @template T @param {T[]} items */
  const pick = (items) => /** @type {T} */ (items[below(items.length)]);
  return { below, pick };
}
