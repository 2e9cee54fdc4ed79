import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { makeProject } from '../support/ouro.js';

async function connect(books) {
  const client = new Client({ name: 'test', version: '1' });
  const args = [join(import.meta.dirname, '../../tasks/vending/business/main.mjs'), 'serve', '1', books];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  return client;
}

test('bad input is refused, and a server that starts again goes on from the same day', async () => {
  const books = join(makeProject().dir, 'books.json');
  const first = await connect(books);
  expect((await first.listTools()).tools).toHaveLength(6);
  for (const [name, input, cause] of [
    ['order', { supplier: 'courier', units: { cola: -5 } }, /cola/],
    ['order', { supplier: 'courier', units: { tea: 5 } }, /tea/],
    ['order', { supplier: 'wholesaler', units: { cola: 5 } }, /150 or more/],
    ['order', { supplier: 'toString', units: {} }, /wholesaler or courier/],
    ['order', { supplier: 'courier' }, /units must be an object/],
    ['set_prices', { prices: { cola: 1.5 } }, /cola/],
  ]) {
    const { isError, content } = await first.callTool({ name, arguments: input });
    expect([isError, content[0].text]).toEqual([true, expect.stringMatching(cause)]);
  }
  await first.callTool({ name: 'end_day' });
  await first.close();

  const { structuredContent } = await (await connect(books)).callTool({ name: 'status', arguments: {} });
  expect(structuredContent).toMatchObject({ day: 2, profit: -800 });
});
