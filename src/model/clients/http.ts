import { type Agent, request as httpRequest, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

const MAX_RESPONSE_MB = 128;
/** How long a response that was read to its terminator may take to end, so that its socket can serve again. */
const LINGER_MS = 1000;

export interface PostOptions {
  body: string;
  headers: Record<string, string>;
  signal: AbortSignal;
}

/** Sends one request through a vendor's SDK. Rejects with the SDK's error for any status but 2xx. */
export type Post = (path: string, options: PostOptions) => Promise<Response>;

export interface ClientOptions {
  baseURL: string;
  fetch: typeof fetch;
  timeout: number;
  maxRetries: 0;
  logLevel: 'off';
}

/**
 * The part of `fetch` that the SDKs use. Node's own compiles an HTTP parser at each start, gives up on a server that is
 * silent for five minutes, ignores HTTPS_PROXY, and follows redirects, which could carry a key elsewhere.
 */
export async function createFetch(baseUrl: string, env: NodeJS.ProcessEnv): Promise<typeof fetch> {
  const isSecure = baseUrl.startsWith('https:');
  const send = isSecure ? (await import('node:https')).request : httpRequest;
  const agent = isSecure ? await proxyFor(new URL(baseUrl), env) : undefined;
  return (url, { method, headers, body, signal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const outgoing = send(String(url), { method, agent, headers: Object.fromEntries(headers as Headers) });
      // Node's own `signal` option can raise an uncaught error on a socket that is going back to the pool.
      signal?.addEventListener('abort', () => {
        outgoing.destroy();
        reject(signal.reason);
      });
      outgoing.on('response', (incoming) => resolve(asResponse(incoming))).on('error', reject);
      outgoing.end(body);
    });
}

async function proxyFor({ hostname, host }: URL, env: NodeJS.ProcessEnv): Promise<Agent | undefined> {
  const proxy = env.https_proxy || env.HTTPS_PROXY;
  const exempt = (env.no_proxy || env.NO_PROXY || '').split(/[\s,]+/).map((name) => name.replace(/^\*?\./, ''));
  const isExempt = exempt.some((name) => name === '*' || name === host || `.${hostname}`.endsWith(`.${name}`));
  if (!proxy || isExempt) return undefined;
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  return new HttpsProxyAgent(proxy.includes('://') ? proxy : `http://${proxy}`, { keepAlive: true });
}

function asResponse(incoming: IncomingMessage): Response {
  const status = incoming.statusCode ?? 0;
  const headers = new Headers(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
  const body = chunksOf(incoming);
  return { status, ok: status >= 200 && status < 300, headers, body, text: () => text(body) } as unknown as Response;
}

async function* chunksOf(incoming: IncomingMessage): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      if (bytes > MAX_RESPONSE_MB * 2 ** 20) throw new RangeError(`The response passed ${MAX_RESPONSE_MB} MB.`);
      yield chunk;
    }
  } finally {
    if (!incoming.complete) {
      const timer = setTimeout(() => incoming.destroy(), LINGER_MS).unref();
      incoming.once('close', () => clearTimeout(timer)).socket?.unref();
    }
    incoming.resume();
  }
}
