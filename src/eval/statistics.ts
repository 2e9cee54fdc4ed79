import type { Estimate } from './types.ts';

const Z_95 = 1.959963984540054;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: number[]): number => sum(values) / values.length;

/**
 * The mean of the tasks' pass rates, with Wilson's interval for as many observations as there are tasks. Trials of
 * one task are not independent, and a rate between 0 and 1 varies no more than a single pass or failure does.
 */
export function passRate(rates: number[]): Estimate {
  const value = mean(rates);
  const shrink = Z_95 ** 2 / rates.length;
  const centre = (value + shrink / 2) / (1 + shrink);
  const half = Math.sqrt(shrink * value * (1 - value) + shrink ** 2 / 4) / (1 + shrink);
  return { value, low: value === 0 ? 0 : centre - half, high: value === 1 ? 1 : centre + half };
}

/** The chance that `k` of `trials`, drawn without replacement, are all among `chosen` of them. */
export function allAmong(chosen: number, trials: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, chosen - drawn) / (trials - drawn);
  return chance;
}
