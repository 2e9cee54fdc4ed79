import { divide, toCents } from './money.js';

/** What each person is owed, in cents. Someone who owes has a negative balance. */
export function balances(expenses) {
  const owed = {};
  for (const { paidBy, amount, sharedBy } of expenses) {
    const cents = toCents(amount);
    const shares = divide(cents, sharedBy.length);
    owed[paidBy] = (owed[paidBy] ?? 0) + cents;
    for (const [index, person] of sharedBy.entries()) owed[person] = (owed[person] ?? 0) - shares[index];
  }
  return owed;
}
