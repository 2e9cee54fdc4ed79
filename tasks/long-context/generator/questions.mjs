// @ts-check
import { randomFor } from './random.mjs';

/**
 * From one chain of facts to the whole text. The answers come from the shop's state, never from reading the journal.
 * @param {ReturnType<typeof import('./journal.mjs').writeJournal>} journal @param {number} seed
 */
export function questionsOn({ orders, mergedInto }, seed) {
  const random = randomFor(seed);
  /** @type {(account: string) => string[]} */
  function holdersOf(account) {
    const next = mergedInto.get(account);
    return next ? [account, ...holdersOf(next)] : [account];
  }
  const standing = orders.filter((order) => !order.cancelled);
  const totals = new Map();
  for (const { account, cents } of standing) {
    const holder = holdersOf(account).at(-1);
    totals.set(holder, (totals.get(holder) ?? 0) + cents);
  }
  const ranked = [...totals].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1));
  const [account, total] = random.pick(ranked.slice(5, 25));
  const travelled = standing.reduce((most, order) =>
    holdersOf(order.account).length > holdersOf(most.account).length ? order : most,
  );
  return [
    { key: 'holder', text: `Which account holds ${travelled.id}?`, answer: holdersOf(travelled.account).at(-1) },
    { key: 'total', text: `What are the standing orders that ${account} holds worth, in cents?`, answer: total },
    { key: 'cancelled', text: 'How many orders are cancelled?', answer: orders.length - standing.length },
    {
      key: 'largest',
      text: 'Which five accounts hold the most in standing orders? Give an array, largest first and, in a tie, lowest number first.',
      answer: ranked.slice(0, 5).map(([name]) => name),
    },
  ];
}
