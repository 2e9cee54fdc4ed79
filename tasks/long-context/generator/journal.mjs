// @ts-check
import { randomFor } from './random.mjs';

/** @typedef {{id: string, account: string, cents: number, cancelled: boolean}} Order */

const ACCOUNTS = 600;
const FIRST_MINUTE = Date.UTC(2020, 0, 1) / 60_000;

/** The last wording of each kind is rare, so that a pattern fitted to the first few lines gives a wrong answer. */
const WORDINGS = {
  order: [
    '{account} placed {order} for {amount}.',
    'Booked {order}, worth {amount}, to {account}.',
    'A purchase of {amount} came in from {account} and was filed as {order}.',
    'The night desk took {order} by telephone: {account} owes {amount}.',
  ],
  cancel: ['{order} was cancelled.', 'The buyer withdrew {order}.', 'Struck {order} from the books.'],
  reinstate: ['{order} was reinstated.', 'The cancellation of {order} was undone.'],
  correct: [
    'The amount of {order} should read {amount}.',
    'Repriced {order} at {amount}.',
    'An audit set {order} to {amount}.',
  ],
  merge: [
    '{account} was merged into {other}.',
    '{other} took over {account}.',
    'Closed {account}; {other} is its successor.',
  ],
  remark: [
    '{account} asked how to cancel {order}, and then left it as it was.',
    'Quoted {amount} to {account}, who did not order.',
    'A plan for {account} to be merged into {other} was dropped.',
    'Sent a copy of the invoice for {order} to the post room.',
    'A request to have {order} repriced at {amount} was refused.',
    'The heating in the packing hall was serviced, and the loading door was oiled.',
  ],
};

/** @param {number} cents */
const dollars = (cents) => (cents / 100).toFixed(2).replace(/\B(?=(\d{3})+\.)/g, ',');

/** @param {keyof typeof WORDINGS} kind @param {ReturnType<typeof randomFor>} random */
function wordingOf(kind, random) {
  const all = WORDINGS[kind];
  return random.pick(random.below(25) === 0 ? all.slice(-1) : all.slice(0, -1));
}

/**
 * A shop's journal, with the orders at its end and a map from each merged account to the one that took it over.
 * @param {number} seed @param {number} characters
 */
export function writeJournal(seed, characters) {
  const random = randomFor(seed);
  const open = Array.from({ length: ACCOUNTS }, (_, index) => `AC-${1000 + index}`);
  /** @type {Order[]} */
  const orders = [];
  /** @type {Order[]} */
  const cancelled = [];
  /** @type {Map<string, string>} */
  const mergedInto = new Map();
  const lines = [];
  /** @template T @param {T[]} items */
  const takeAny = (items) => /** @type {T} */ (items.splice(random.below(items.length), 1)[0]);
  const anyAmount = () => 500 + random.below(250_000);

  /**
   * Changes the shop, and says what changed.
   * @type {(progress: number) => [keyof typeof WORDINGS, Partial<Order> & {other?: string}]}
   */
  function happen(progress) {
    const roll = random.below(100);
    if (mergedInto.size < progress * ACCOUNTS * 0.8 && roll < 20) {
      const [account, other] = [takeAny(open), random.pick(open)];
      mergedInto.set(account, other);
      return ['merge', { account, other }];
    }
    if (roll < 45 || orders.length === 0) {
      const order = {
        id: `OR-${100_000 + orders.length}`,
        account: random.pick(open),
        cents: anyAmount(),
        cancelled: false,
      };
      orders.push(order);
      return ['order', order];
    }
    const order = random.pick(orders);
    if (roll < 53 && !order.cancelled) {
      cancelled.push(order);
      return ['cancel', Object.assign(order, { cancelled: true })];
    }
    if (roll < 55 && cancelled.length > 0)
      return ['reinstate', Object.assign(takeAny(cancelled), { cancelled: false })];
    if (roll < 65) return ['correct', Object.assign(order, { cents: anyAmount() })];
    return ['remark', { id: order.id, account: random.pick(open), other: random.pick(open), cents: anyAmount() }];
  }

  for (let size = 0, minute = FIRST_MINUTE; size < characters; minute += 1 + random.below(40)) {
    const [kind, { id, account, other, cents = 0 }] = happen(size / characters);
    /** @type {Record<string, string | undefined>} */
    const values = { order: id, account, other, amount: `$${dollars(cents)}` };
    const sentence = wordingOf(kind, random).replace(/\{(\w+)\}/g, (_, name) => values[name] ?? '');
    const line = `${new Date(minute * 60_000).toISOString().slice(0, 16)} ${sentence}\n`;
    lines.push(line);
    size += line.length;
  }
  return { text: lines.join(''), orders, mergedInto };
}
