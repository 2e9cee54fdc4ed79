import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { Route } from '../providers.ts';
import type { ClientOptions, Post } from './http.ts';

class Client extends BaseAnthropic {
  /** Where the SDK puts ANTHROPIC_CUSTOM_HEADERS, which are meant for another server. */
  declare _options: { defaultHeaders: object };

  constructor(options: ClientOptions, { key, provider }: Route) {
    // Given no key, the SDK would look for one in the process's environment and the user's files.
    super({ ...options, apiKey: key ?? 'none', openTelemetry: false });
    // Compatible servers follow the older version of the API, and some read the key only from its header.
    const older = provider?.name === 'anthropic' ? {} : { 'anthropic-version': '2023-06-01', 'x-api-key': key };
    this._options.defaultHeaders = key ? older : { ...older, authorization: null };
  }
}

export function anthropicClient(options: ClientOptions, route: Route): Post {
  const client = new Client(options, route);
  return (path, request) => client.post(path, request).asResponse();
}
