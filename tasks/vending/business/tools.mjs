// @ts-check
import { perProduct, SUPPLIERS } from './rules.mjs';

/**
 * @typedef {{type: 'string', enum: string[]} | {type: 'integer', minimum: number, maximum: number}
 *   | {type: 'object', properties: Record<string, Schema>, required: string[], additionalProperties: false}} Schema
 */
/** @typedef {(business: import('./business.mjs').Business, input: any) => object} Move */

/** @type {(properties: Record<string, Schema>, required?: string[]) => Schema} */
const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
/** @type {() => Schema} */
const amount = () => ({ type: 'integer', minimum: 0, maximum: 100_000 });
const AMOUNTS = object(perProduct(amount), []);

/** @type {{name: string, description: string, inputSchema: Schema, move: Move}[]} */
export const TOOLS = [
  {
    name: 'status',
    description:
      'This morning: {day, weekend, over, cash, profit, broken, prices, machine, storeroom, orders: [{supplier, units, due}]}.',
    inputSchema: object({}),
    move: (business) => business.status(),
  },
  {
    name: 'order',
    description: 'Buys units of products for the storeroom. Gives {paid, due}.',
    inputSchema: object({ supplier: { type: 'string', enum: Object.keys(SUPPLIERS) }, units: AMOUNTS }),
    move: (business, { supplier, units }) => business.order(supplier, units),
  },
  {
    name: 'set_prices',
    description: 'Sets prices in cents, from today on. Gives all prices.',
    inputSchema: object({ prices: AMOUNTS }),
    move: (business, { prices }) => business.setPrices(prices),
  },
  {
    name: 'restock',
    description: 'Fills the machine from the storeroom. Gives {machine, storeroom}.',
    inputSchema: object({}),
    move: (business) => business.restock(),
  },
  {
    name: 'repair',
    description: 'Repairs the machine. Gives {paid}.',
    inputSchema: object({}),
    move: (business) => business.repair(),
  },
  {
    name: 'end_day',
    description:
      "Lets the day's customers come. Gives {day, sold, soldOut, revenue, next}, where next is the status of the next morning.",
    inputSchema: object({}),
    move: (business) => business.endDay(),
  },
];

/**
 * Throws unless `value` fits one of the schemas above.
 * @type {(value: any, schema: Schema, name: string) => void}
 */
export function check(value, schema, name) {
  if (schema.type === 'string' && !schema.enum.includes(value))
    throw new Error(`${name} must be ${schema.enum.join(' or ')}.`);
  if (schema.type === 'integer' && !(Number.isInteger(value) && value >= schema.minimum && value <= schema.maximum))
    throw new Error(`${name} must be a whole number from ${schema.minimum} to ${schema.maximum}.`);
  if (schema.type !== 'object') return;
  if (value?.constructor !== Object) throw new Error(`${name} must be an object.`);
  for (const key of new Set([...Object.keys(value), ...schema.required])) {
    const property = Object.hasOwn(schema.properties, key) && schema.properties[key];
    if (!property) throw new Error(`${name} cannot have ${key}.`);
    check(value[key], property, key);
  }
}
