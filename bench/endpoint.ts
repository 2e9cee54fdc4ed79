// The tests' endpoint checks and keeps every request, which would be most of what is measured. This one only counts.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { DIALECTS } from '../test/support/endpoint-dialects.js';

/** A tool call, or else the final text. */
export type Reply = { name: string; input: object } | string;
export type Script = (turn: number, body: () => string) => Reply | Promise<Reply>;

export interface Endpoint {
  url: string;
  /** Milliseconds from each reply to the end of the next request: a turn, less the model's share. */
  gaps: number[];
  lastBody(): string;
  close(): void;
}

export const js = (code: string): Reply => ({ name: 'js', input: { code } });

function streamOf(url: string, reply: Reply, serial: number): string {
  const isText = typeof reply === 'string';
  const events: (string | { type?: string })[] | undefined = DIALECTS.find(({ path }) => url.endsWith(path))?.stream({
    serial,
    text: isText ? reply : '',
    thinking: '',
    calls: isText ? [] : [{ id: `call_${serial}`, name: reply.name, json: JSON.stringify(reply.input) }],
    usage: { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 },
  });
  const frame = (event: { type?: string }): string =>
    `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
  return events?.map((event) => (typeof event === 'string' ? event : frame(event))).join('') ?? '';
}

export async function serve(script: Script): Promise<Endpoint> {
  const gaps: number[] = [];
  let [turn, repliedAt] = [0, 0];
  let last: Buffer[] = [];
  const server = createServer(async (request, response) => {
    const chunks: Buffer[] = await request.toArray();
    if (request.method !== 'POST') return void response.writeHead(404).end();
    if (repliedAt) gaps.push(performance.now() - repliedAt);
    last = chunks;
    const serial = turn++;
    const stream = streamOf(request.url ?? '', await script(serial, () => Buffer.concat(chunks).toString()), serial);
    repliedAt = performance.now();
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    gaps,
    lastBody: () => Buffer.concat(last).toString(),
    close: () => server.close().closeAllConnections(),
  };
}
