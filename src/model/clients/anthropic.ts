import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { Route } from '../providers.ts';
import type { ClientOptions, Post } from './http.ts';

class Client extends BaseAnthropic {
  /** Where the SDK puts ANTHROPIC_CUSTOM_HEADERS, which are meant for another server. */
  declare _options: { defaultHeaders: object };

  constructor(options: ClientOptions, { key, provider }: Route) {
    // Given no key, the SDK would look for one in the process's environment and the user's files.
    super({ ...options, apiKey: key ?? 'none', openTelemetry: false });
    // It sends the key as a bearer token, and many compatible servers read only the older header.
    const olderHeader = provider?.name === 'anthropic' ? {} : { 'x-api-key': key };
    this._options.defaultHeaders = key ? olderHeader : { authorization: null };
  }
}

export function anthropicClient(options: ClientOptions, route: Route): Post {
  const client = new Client(options, route);
  return (path, request) => client.post(path, request).asResponse();
}
