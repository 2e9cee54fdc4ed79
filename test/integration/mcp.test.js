// Needs the npm registry, for the protocol's reference server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { cell } from '../support/endpoint.js';
import { makeProject, runOuro } from '../support/ouro.js';
import { npmTool } from './npm-tool.js';

const everything = npmTool('@modelcontextprotocol/server-everything@2026.8.31', 'mcp-server-everything');

async function overHttp() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const child = spawn(everything, ['streamableHttp'], { env: { PATH: process.env.PATH, PORT: port } });
  onTestFinished(() => void child.kill('SIGKILL'));
  let said = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said += text));
  await expect.poll(() => said).toMatch(/listening/);
  return { type: 'http', url: `http://127.0.0.1:${port}/mcp` };
}

test.each([
  ['stdio', () => ({ command: everything })],
  ['streamable HTTP', overHttp],
])('the reference server works over %s', async (_, server) => {
  const project = makeProject({ 'servers.json': JSON.stringify({ mcpServers: { all: await server() } }) });
  const cells = [
    "help('mcp.all')",
    'await mcp.all.get_sum({a: 4000, b: 242})',
    "typeof (await mcp.all.getStructuredContent({location: 'Chicago'})).temperature",
    "await mcp.all.get_sum({a: 'one'})",
    'await mcp.all.get_tiny_image()',
    'await mcp.all.get_env()',
  ];
  const options = { project, args: ['--mcp-config', 'servers.json'], env: { OURO_API_KEY: 'FAKE-KEY' } };
  const { code, results, last } = await runOuro({ ...options, script: cells.map((each) => cell(each)) });
  expect(code).toBe(0);
  expect(last.system).toMatch(/\ball\b/);
  expect(results[0]).toContain('mcp.all["get-sum"]({a: number, b: number})');
  expect([results[1], results[2]]).toEqual([expect.stringContaining('4242'), 'number']);
  expect(results[3]).toMatch(/\(\{a: number, b: number\}\) failed/);
  expect(last.messages.filter(({ images }) => images)).toHaveLength(1);
  expect(results[5]).toContain('PATH');
  expect(results[5]).not.toContain('FAKE-KEY');
});
