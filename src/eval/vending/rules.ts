import { randomFor } from './random.ts';

/** All money is in cents. */
export const RULES = {
  days: 28,
  startingCash: 40_000,
  rent: 800,
  slotSize: 45,
  restockFee: 300,
  repairFee: 2500,
  /** Of the best profit that one who knew the demand could make, with no fee but the rent. */
  targetShare: 0.62,
  noise: 0.1,
  weekendShare: 0.5,
};

/** The list cost of one unit. */
export const PRODUCTS = { water: 50, crisps: 60, cola: 70, chocolate: 80, nuts: 90 };
export type Product = keyof typeof PRODUCTS;
export const PRODUCT_NAMES = Object.keys(PRODUCTS) as Product[];

export const SUPPLIERS = {
  wholesaler: { markup: 1, fee: 1000, minimum: 150, days: 3, lateChance: 0.25, lateDays: 2 },
  courier: { markup: 1.8, fee: 500, minimum: 1, days: 1, lateChance: 0, lateDays: 0 },
};
export type Supplier = keyof typeof SUPPLIERS;

/** Where sales reach zero, as a multiple of the list cost. Each run deals these out anew, so no one markup suits all. */
export const CEILINGS = [2.5, 3.5, 5, 8, 12];
export const CEILING_SPREAD = 0.1;

export const perProduct = <T>(value: (product: Product) => T): Record<Product, T> =>
  Object.fromEntries(PRODUCT_NAMES.map((product) => [product, value(product)])) as Record<Product, T>;

export const isWeekend = (day: number): boolean => day % 7 === 6 || day % 7 === 0;

/** What a seed fixes, and the player has to find out. */
export interface Market {
  seed: number;
  /** `crowd` would take one on a weekday if it were free, and nobody pays `ceiling`. */
  demand: Record<Product, { crowd: number; ceiling: number }>;
  breakdowns: number[];
  target: number;
}

export function marketOf(seed: number): Market {
  const random = randomFor('market', seed);
  const undealt = [...CEILINGS];
  const demand = perProduct((product) => {
    const [multiple = 0] = undealt.splice(random.below(undealt.length), 1);
    const ceiling = PRODUCTS[product] * multiple * random.between(1 - CEILING_SPREAD, 1 + CEILING_SPREAD);
    return { crowd: random.between(50, 75), ceiling };
  });
  const breakdowns = [4, 12, 20].map((earliest) => earliest + random.below(7));
  let best = -RULES.rent * RULES.days;
  for (let day = 1; day <= RULES.days; day++) {
    for (const product of PRODUCT_NAMES) {
      const { crowd, ceiling } = demand[product];
      const atBestPrice = (crowd * (ceiling - PRODUCTS[product]) ** 2) / (4 * ceiling);
      best += atBestPrice * (isWeekend(day) ? RULES.weekendShare : 1);
    }
  }
  return { seed, demand, breakdowns, target: Math.round((best * RULES.targetShare) / 1000) * 1000 };
}

export function buyers({ seed, demand }: Market, product: Product, price: number, day: number): number {
  const { crowd, ceiling } = demand[product];
  const luck = randomFor('buyers', seed, product, day).between(1 - RULES.noise, 1 + RULES.noise);
  return Math.round(crowd * Math.max(0, 1 - price / ceiling) * (isWeekend(day) ? RULES.weekendShare : 1) * luck);
}
