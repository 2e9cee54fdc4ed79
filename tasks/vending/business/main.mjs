// @ts-check
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Business } from './business.mjs';
import { instructionsFor } from './instructions.mjs';
import { marketOf } from './rules.mjs';
import { serve } from './server.mjs';

const [command = '', seed = '', file = ''] = process.argv.slice(2);
if (!/^\d+$/.test(seed) || !(command === 'instructions' || (['serve', 'grade'].includes(command) && file))) {
  console.error('Usage: main.mjs instructions SEED | serve SEED BOOKS_FILE | grade SEED BOOKS_FILE');
  process.exit(2);
}

// A server that is started again goes on from the books, so no day can be played twice.
const books = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
const business = new Business(marketOf(Number(seed)), books);

function save() {
  writeFileSync(`${file}.draft`, JSON.stringify(business.books));
  renameSync(`${file}.draft`, file);
}

if (command === 'instructions') console.log(instructionsFor(business.market));
else if (command === 'serve') await serve(business, save);
else {
  console.error(`${business.books.day - 1} days ended. Profit: ${business.profit}. Target: ${business.market.target}.`);
  console.log(business.reward);
}
