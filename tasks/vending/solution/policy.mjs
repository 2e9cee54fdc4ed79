// Knows only what the instructions say. It tries prices, fits each product's line to its sales, and buys ahead.
const COSTS = { water: 50, crisps: 60, cola: 70, chocolate: 80, nuts: 90 };
const PRODUCTS = Object.keys(COSTS);
const LAST_DAY = 28;
const SLOT = 45;

const each = (value) => Object.fromEntries(PRODUCTS.map((product) => [product, value(product)]));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const traffic = (day) => (day > LAST_DAY ? 0 : day % 7 === 6 || day % 7 === 0 ? 0.5 : 1);
const trafficOver = (first, days) => sum(Array.from({ length: days }, (_, offset) => traffic(first + offset)));

/** The best price and a weekday's sales at it, by least squares over the days that neither sold out nor sold none. */
function planFor(cost, seen) {
  const last = seen.at(-1);
  if (!last) return { price: cost * 4, rate: 28 };
  const points = seen.filter(({ rate, soldOut }) => rate > 0 && !soldOut);
  const meanPrice = sum(points.map(({ price }) => price)) / points.length;
  const meanRate = sum(points.map(({ rate }) => rate)) / points.length;
  const spread = sum(points.map(({ price }) => (price - meanPrice) ** 2));
  const slope = sum(points.map(({ price, rate }) => (price - meanPrice) * (rate - meanRate))) / spread;
  if (last.rate === 0) return { price: Math.max(cost * 1.5, last.price / 2), rate: 20 };
  if (!(slope < 0) || spread < (cost * 0.25) ** 2)
    return { price: last.price * (last.rate > 28 ? 1.6 : 0.7), rate: 28 };
  const price = Math.min((meanPrice - meanRate / slope + cost) / 2, cost * 7);
  return { price, rate: Math.min(SLOT, meanRate + slope * (price - meanPrice)) };
}

/** Orders what is wanted, as far as the cash goes. */
async function buy(call, supplier, { markup, fee, minimum }, wanted) {
  const { cash } = await call('status');
  const bill = sum(PRODUCTS.map((product) => Math.max(0, wanted[product]) * COSTS[product] * markup));
  const share = Math.max(0, Math.min(1, (cash - fee) / bill));
  const units = each((product) => Math.floor(Math.max(0, wanted[product]) * share));
  if (sum(Object.values(units)) >= minimum) await call('order', { supplier, units });
}

export async function play(call) {
  const seen = each(() => []);
  for (let now = await call('status'); !now.over; ) {
    const { day, machine, storeroom, orders } = now;
    const plans = each((product) => planFor(COSTS[product], seen[product]));
    const prices = await call('set_prices', { prices: each((product) => Math.round(plans[product].price)) });
    if (now.broken) await call('repair');
    const stocked = day > 1 ? (await call('restock')).machine : machine;

    const lacking = (product, days, coming) =>
      plans[product].rate * trafficOver(day, days) -
      (machine[product] + storeroom[product] + sum(coming.map(({ units }) => units[product] ?? 0)));
    const dueTomorrow = orders.filter(({ due }) => due === day + 1);
    const urgent = each((product) => {
      const worthIt = prices[product] > COSTS[product] * 2.2;
      return worthIt ? Math.min(lacking(product, 2, dueTomorrow), plans[product].rate * traffic(day + 1)) : 0;
    });
    await buy(call, 'courier', { markup: 1.8, fee: 500, minimum: 10 }, urgent);
    if (day + 3 <= LAST_DAY - 2) {
      const ahead = each((product) =>
        Math.min(lacking(product, 9, orders), plans[product].rate * trafficOver(day + 3, 6)),
      );
      await buy(call, 'wholesaler', { markup: 1, fee: 1000, minimum: 150 }, ahead);
    }

    const { sold, soldOut, next } = await call('end_day');
    for (const product of PRODUCTS.filter((name) => stocked[name] >= 10)) {
      seen[product].push({
        price: prices[product],
        rate: sold[product] / traffic(day),
        soldOut: soldOut.includes(product),
      });
    }
    now = next;
  }
  return call('status');
}
