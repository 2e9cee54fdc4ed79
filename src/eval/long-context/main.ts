import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeJournal } from './journal.ts';
import { questionsOn } from './questions.ts';

const SIZES = { least: 100_000, most: 200_000_000 };

const [seed = '', size = '', state] = process.argv.slice(2);
if (!/^\d+$/.test(seed) || !(Number(size) >= SIZES.least && Number(size) <= SIZES.most) || !state) {
  console.error(`Usage: long-context.js SEED CHARACTERS STATE_DIR, with ${SIZES.least} to ${SIZES.most} characters`);
  process.exit(2);
}

const journal = writeJournal(Number(seed), Number(size));
const questions = questionsOn(journal, Number(seed));
writeFileSync('journal.txt', journal.text);
writeFileSync(join(state, 'instruction.md'), questions.map(({ key, text }) => `- \`${key}\`: ${text}\n`).join(''));
writeFileSync(
  join(state, 'expected.json'),
  JSON.stringify(Object.fromEntries(questions.map(({ key, answer }) => [key, answer]))),
);
