import { randomFor } from './random.ts';
import {
  buyers,
  isWeekend,
  type Market,
  PRODUCT_NAMES,
  PRODUCTS,
  type Product,
  perProduct,
  RULES,
  SUPPLIERS,
  type Supplier,
} from './rules.ts';

export type Amounts = Partial<Record<Product, number>>;

/** All that changes in a run. */
export interface Books {
  day: number;
  cash: number;
  broken: boolean;
  prices: Record<Product, number>;
  machine: Record<Product, number>;
  storeroom: Record<Product, number>;
  orders: { supplier: Supplier; units: Amounts; due: number; arrives: number }[];
}

export const openingBooks = (): Books => ({
  day: 1,
  cash: RULES.startingCash,
  broken: false,
  prices: { ...PRODUCTS },
  machine: perProduct(() => 0),
  storeroom: perProduct(() => 0),
  orders: [],
});

const sumOver = (value: (product: Product) => number): number =>
  PRODUCT_NAMES.reduce((sum, product) => sum + value(product), 0);

/** The moves of the game. One that is refused throws, and changes nothing. */
export class Business {
  readonly market: Market;
  readonly books: Books;

  constructor(market: Market, books = openingBooks()) {
    this.market = market;
    this.books = books;
  }

  get over(): boolean {
    return this.books.day > RULES.days;
  }

  get profit(): number {
    return this.books.cash - RULES.startingCash;
  }

  /** The share of the target that a finished run made. Only the whole target gives 1. */
  get reward(): number {
    return this.over ? Math.max(0, Math.min(1000, Math.floor((1000 * this.profit) / this.market.target))) / 1000 : 0;
  }

  status(): object {
    const { orders, ...books } = this.books;
    const awaited = orders.map(({ supplier, units, due }) => ({ supplier, units, due }));
    return { ...books, weekend: isWeekend(books.day), over: this.over, profit: this.profit, orders: awaited };
  }

  order(supplier: Supplier, units: Amounts): object {
    const terms = SUPPLIERS[supplier];
    const { day, orders } = this.books;
    const size = sumOver((product) => units[product] ?? 0);
    if (size < terms.minimum) throw new Error(`The ${supplier} needs ${terms.minimum} or more units, not ${size}.`);
    const paid = terms.fee + sumOver((product) => (units[product] ?? 0) * Math.round(PRODUCTS[product] * terms.markup));
    this.pay(paid);
    const late = randomFor('delivery', this.market.seed, supplier, day).between(0, 1) < terms.lateChance;
    const due = day + terms.days;
    orders.push({ supplier, units, due, arrives: due + (late ? terms.lateDays : 0) });
    return { paid, due };
  }

  setPrices(prices: Amounts): object {
    this.pay(0);
    return Object.assign(this.books.prices, prices);
  }

  restock(): object {
    const { machine, storeroom } = this.books;
    this.pay(RULES.restockFee, 'on credit');
    for (const product of PRODUCT_NAMES) {
      const moved = Math.min(storeroom[product], RULES.slotSize - machine[product]);
      storeroom[product] -= moved;
      machine[product] += moved;
    }
    return { machine, storeroom };
  }

  repair(): object {
    if (!this.books.broken) throw new Error('The machine is not broken.');
    this.pay(RULES.repairFee, 'on credit');
    this.books.broken = false;
    return { paid: RULES.repairFee };
  }

  endDay(): object {
    const { books, market } = this;
    const { day, machine, prices } = books;
    this.pay(RULES.rent, 'on credit');
    const wanted = (product: Product): number => (books.broken ? 0 : buyers(market, product, prices[product], day));
    const sold = perProduct((product) => Math.min(machine[product], wanted(product)));
    const revenue = sumOver((product) => sold[product] * prices[product]);
    for (const product of PRODUCT_NAMES) machine[product] -= sold[product];
    books.cash += revenue;
    books.day++;
    books.broken ||= market.breakdowns.includes(books.day);
    for (const { units, arrives } of books.orders) {
      if (arrives !== books.day) continue;
      for (const product of PRODUCT_NAMES) books.storeroom[product] += units[product] ?? 0;
    }
    books.orders = books.orders.filter((order) => order.arrives > books.day);
    const soldOut = PRODUCT_NAMES.filter((product) => machine[product] === 0);
    return { day, sold, soldOut, revenue, next: this.status() };
  }

  /** Every move passes through here, so none is possible after the last day. */
  private pay(cents: number, credit?: 'on credit'): void {
    const { cash } = this.books;
    if (this.over) throw new Error(`All ${RULES.days} days are over.`);
    if (!credit && cents > Math.max(0, cash)) throw new Error(`That costs ${cents} cents, and you have ${cash}.`);
    this.books.cash -= cents;
  }
}
