import { expect, test } from 'vitest';
import { Budget } from '../../src/agent/budget.ts';

const usage = { input: 10, output: 5, cacheRead: 1000, cacheWrite: 5 };

test.each([
  [{ maxCost: 1 }, 3, 'The limit of $1 was reached.'],
  [{ maxTokens: 40 }, 2, 'The limit of 40 tokens was reached.'],
])('%o admits %i calls, and cache reads are not counted', (limits, calls, reason) => {
  const budget = new Budget(limits);
  for (let call = 0; call < calls; call++) {
    budget.admit(false);
    budget.tally.add({ usage, cost: 0.4 });
  }
  expect(() => budget.admit(false)).toThrow(reason);
  expect(budget.signal.aborted).toBe(true);
});
