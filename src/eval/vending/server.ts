import { ifPresent, readText, writeAtomic } from '../../common/files.ts';
import { Business } from './business.ts';
import { instructionsFor } from './instructions.ts';
import { marketOf } from './rules.ts';

const [command, seed = '', file] = process.argv.slice(2);
if (!['instructions', 'serve', 'grade'].includes(command ?? '') || !/^\d+$/.test(seed) || !file) {
  console.error('Usage: vending.js instructions|serve|grade SEED BOOKS_FILE');
  process.exit(2);
}

// A server that is started again goes on from the books, so no day can be played twice.
const books = ifPresent(() => JSON.parse(readText(file)));
const business = new Business(marketOf(Number(seed)), books);

if (command === 'instructions') console.log(instructionsFor(business.market));
else if (command === 'grade') {
  console.error(`${business.books.day - 1} days ended. Profit: ${business.profit}. Target: ${business.market.target}.`);
  console.log(business.reward);
} else {
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const { serverFor } = await import('./tools.ts');
  const save = (): void => writeAtomic(file, JSON.stringify(business.books));
  await serverFor(business, save).connect(new StdioServerTransport());
}
