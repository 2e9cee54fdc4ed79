// @ts-check
// As much of MCP on stdio as a server of tools needs, so that the task runs on Node alone.
import { createInterface } from 'node:readline';
import { check, TOOLS } from './tools.mjs';

/**
 * `save` runs after each move, before its answer is sent.
 * @param {import('./business.mjs').Business} business @param {() => void} save
 */
export async function serve(business, save) {
  /** @param {{name: string, arguments?: unknown}} params */
  function call({ name, arguments: input = {} }) {
    let structuredContent;
    try {
      const tool = TOOLS.find((each) => each.name === name);
      if (!tool) throw new Error(`There is no tool ${name}.`);
      check(input, tool.inputSchema, 'The input');
      structuredContent = tool.move(business, input);
    } catch (error) {
      return { content: [{ type: 'text', text: /** @type {Error} */ (error).message }], isError: true };
    }
    save();
    return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent };
  }

  const serverInfo = { name: 'vending', version: '1' };
  const methods = new Map()
    .set('initialize', () => ({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo }))
    .set('ping', () => ({}))
    .set('tools/list', () => ({ tools: TOOLS.map(({ move, ...tool }) => tool) }))
    .set('tools/call', call);
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = parse(line);
    if (id === undefined) continue;
    const result = methods.get(method)?.(params ?? {});
    const reply = result ? { result } : { error: { code: -32601, message: `There is no method ${method}.` } };
    console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  }
}

/** @param {string} line */
function parse(line) {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}
