// @ts-check
import { writeFileSync } from 'node:fs';
import { writeJournal } from './journal.mjs';
import { questionsOn } from './questions.mjs';

const SIZES = { least: 100_000, most: 200_000_000 };

const [seed = '', size, state] = process.argv.slice(2);
if (!/^\d+$/.test(seed) || !(Number(size) >= SIZES.least && Number(size) <= SIZES.most) || !state) {
  console.error(`Usage: main.mjs SEED CHARACTERS STATE_DIR, with ${SIZES.least} to ${SIZES.most} characters`);
  process.exit(2);
}

const journal = writeJournal(Number(seed), Number(size));
const questions = questionsOn(journal, Number(seed));
const expected = Object.fromEntries(questions.map(({ key, answer }) => [key, answer]));
writeFileSync('journal.txt', journal.text);
writeFileSync(`${state}/instruction.md`, questions.map(({ key, text }) => `- \`${key}\`: ${text}\n`).join(''));
writeFileSync(`${state}/expected.json`, JSON.stringify(expected));
