// Works from the journal and the questions alone, as an agent has to.
import { readFileSync, writeFileSync } from 'node:fs';

const orders = new Map();
const successors = new Map();

for (const line of readFileSync('journal.txt', 'utf8').split('\n')) {
  if (/asked how|Quoted|was dropped|a copy of|was refused|heating|^$/.test(line)) continue;
  const id = line.match(/OR-\d+/)?.[0];
  const accounts = line.match(/AC-\d+/g) ?? [];
  const cents = Number(line.match(/\$[\d,]+\.\d\d/)?.[0].replace(/\D/g, ''));
  if (!id) successors.set(...(line.includes('took over') ? accounts.reverse() : accounts));
  else if (accounts.length > 0) orders.set(id, { account: accounts[0], cents, standing: true });
  else if (cents) orders.get(id).cents = cents;
  else orders.get(id).standing = /reinstated|undone/.test(line);
}

const holderOf = (account) => (successors.has(account) ? holderOf(successors.get(account)) : account);
const totals = {};
for (const { account, cents, standing } of orders.values()) {
  if (standing) totals[holderOf(account)] = (totals[holderOf(account)] ?? 0) + cents;
}

const questions = readFileSync(`${process.env.STATE_DIR}/instruction.md`, 'utf8');
const ranked = Object.keys(totals).sort((a, b) => totals[b] - totals[a] || a.localeCompare(b));
const answers = {
  holder: holderOf(orders.get(questions.match(/OR-\d+/)[0]).account),
  total: totals[questions.match(/AC-\d+/)[0]],
  cancelled: [...orders.values()].filter((order) => !order.standing).length,
  largest: ranked.slice(0, 5),
};
writeFileSync('answers.json', JSON.stringify(answers));
