import { play } from './policy.mjs';

let id = 0;
async function call(name, input = {}) {
  const response = await fetch(process.env.MCP_URL_VENDING, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: ++id, method: 'tools/call', params: { name, arguments: input } }),
  });
  const { result, error } = await response.json();
  if (error || result.isError) throw new Error(`${name}: ${error?.message ?? result.content[0].text}`);
  return result.structuredContent;
}

console.log(await play(call));
