import { expect, test } from 'vitest';
import { Business } from '../../tasks/vending/business/business.mjs';
import { instructionsFor } from '../../tasks/vending/business/instructions.mjs';
import { buyers, marketOf, PRODUCTS, perProduct, RULES, SUPPLIERS } from '../../tasks/vending/business/rules.mjs';
import { play } from '../../tasks/vending/solution/policy.mjs';

const SEEDS = Array.from({ length: 20 }, (_, index) => index + 1);

/** The reference policy, with some of its moves replaced. */
function policy(replace = () => ({})) {
  return (business) => {
    const moves = {
      status: () => business.status(),
      order: ({ supplier, units }) => business.order(supplier, units),
      set_prices: ({ prices }) => business.setPrices(prices),
      restock: () => business.restock(),
      repair: () => business.repair(),
      end_day: () => business.endDay(),
      ...replace(business),
    };
    return play(async (name, input) => structuredClone(moves[name](input)));
  };
}

const markup = (times) =>
  policy((business) => ({ set_prices: () => business.setPrices(perProduct((name) => PRODUCTS[name] * times)) }));

async function passes(player) {
  let count = 0;
  for (const seed of SEEDS) {
    const business = new Business(marketOf(seed));
    await player(business);
    expect(business.over).toBe(true);
    if (business.reward === 1) count++;
  }
  return count;
}

test('a policy that learns the demand reaches the target with every seed', async () => {
  expect(await passes(policy())).toBe(SEEDS.length);
});

test.each([
  ['buys nothing', policy(() => ({ order() {} }))],
  ['repairs nothing', policy(() => ({ repair() {} }))],
  ...[2, 4, 6].map((times) => [`charges ${times} times the cost for everything`, markup(times)]),
])('a policy that %s misses it with every seed', async (_, player) => {
  expect(await passes(player)).toBe(0);
});

test('a cent short of the target is no pass, nor is a run that stops early', () => {
  const business = new Business(marketOf(1));
  const rewardAt = (day, profit) => {
    Object.assign(business.books, { day, cash: RULES.startingCash + profit });
    return business.reward;
  };
  const { target } = business.market;
  expect([rewardAt(29, target), rewardAt(29, target - 1), rewardAt(28, target), rewardAt(29, -5)]).toEqual([
    1, 0.999, 0, 0,
  ]);
});

test('the books follow the stated terms', () => {
  const business = new Business(marketOf(1));
  expect(business.order('courier', { cola: 50 })).toEqual({ paid: 500 + 50 * 126, due: 2 });
  business.endDay();
  expect(business.restock()).toMatchObject({ machine: { cola: 45 }, storeroom: { cola: 5 } });
  business.setPrices({ cola: 150 });
  const { sold, next } = business.endDay();
  expect(sold.cola).toBeGreaterThan(0);
  expect(next.profit).toBe(sold.cola * 150 - 6800 - 300 - 2 * 800);
});

test('a move that is refused changes nothing', () => {
  const business = new Business(marketOf(1));
  const before = structuredClone(business.books);
  expect(() => business.order('wholesaler', { cola: 149 })).toThrow(/150 or more/);
  expect(() => business.order('courier', { nuts: 1000 })).toThrow(/you have 40000/);
  expect(() => business.repair()).toThrow(/not broken/);
  expect(business.books).toEqual(before);
  while (!business.over) business.endDay();
  for (const move of ['endDay', 'restock', 'setPrices']) expect(() => business[move]({})).toThrow(/are over/);
});

test('sales fall with the price, and depend on the seed alone', () => {
  const sales = (seed) => [60, 90, 120, 100_000].map((price) => buyers(marketOf(seed), 'water', price, 3));
  expect(sales(1)).toEqual(sales(1).toSorted((a, b) => b - a));
  expect([sales(1)[0] > sales(1)[2], sales(1)[3]]).toEqual([true, 0]);
  expect(sales(2)).not.toEqual(sales(1));
});

test('the instructions give the figures of the rules, and no secret of the market', () => {
  const market = marketOf(1);
  const text = instructionsFor(market);
  expect(text).not.toMatch(/\{\{|undefined|NaN/);
  expect(text).toContain(`${market.target} or more`);
  for (const [name, cost] of Object.entries(PRODUCTS)) expect(text).toContain(`\n| ${name} | ${cost} |\n`);
  for (const [name, { fee, minimum }] of Object.entries(SUPPLIERS))
    expect(text).toMatch(new RegExp(`\\| ${name} .* ${fee} \\| ${minimum} `));
  expect(instructionsFor({ ...marketOf(2), target: market.target })).toBe(text);
});
