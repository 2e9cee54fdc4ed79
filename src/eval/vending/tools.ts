import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
import { VERSION } from '../../package.ts';
import type { Business } from './business.ts';
import { perProduct, SUPPLIERS, type Supplier } from './rules.ts';

const MOST = 100_000;
const amounts = z.strictObject(perProduct(() => z.int().min(0).max(MOST).optional()));

/** The business as an MCP server. `save` runs after each move, before its answer is sent. */
export function serverFor(business: Business, save: () => void): McpServer {
  const server = new McpServer({ name: 'vending', version: VERSION });
  function tool<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    move: (input: z.infer<z.ZodObject<Shape>>) => object,
  ): void {
    const inputSchema: z.ZodType = z.strictObject(shape);
    server.registerTool(name, { description, inputSchema }, (input) => {
      const text = JSON.stringify(move(input as z.infer<z.ZodObject<Shape>>));
      save();
      return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
    });
  }

  tool(
    'status',
    'This morning: {day, weekend, over, cash, profit, broken, prices, machine, storeroom, orders: [{supplier, units, due}]}.',
    {},
    () => business.status(),
  );
  tool(
    'order',
    'Buys units of products for the storeroom. Gives {paid, due}.',
    { supplier: z.enum(Object.keys(SUPPLIERS) as Supplier[]), units: amounts },
    ({ supplier, units }) => business.order(supplier, units),
  );
  tool('set_prices', 'Sets prices in cents, from today on. Gives all prices.', { prices: amounts }, ({ prices }) =>
    business.setPrices(prices),
  );
  tool('restock', 'Fills the machine from the storeroom. Gives {machine, storeroom}.', {}, () => business.restock());
  tool('repair', 'Repairs the machine. Gives {paid}.', {}, () => business.repair());
  tool(
    'end_day',
    "Lets the day's customers come. Gives {day, sold, soldOut, revenue, next}, where next is the status of the next morning.",
    {},
    () => business.endDay(),
  );
  return server;
}
