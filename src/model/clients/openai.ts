import { OpenAI } from 'openai/client';
import { APIError } from 'openai/core/error';
import type { ClientOptions, Post } from './http.ts';

class Client extends OpenAI {
  constructor(options: ClientOptions, key?: string) {
    // Whatever is left out here, the SDK takes from the process's environment.
    super({ ...options, apiKey: key ?? 'none', adminAPIKey: null, organization: null, project: null });
    this._options.defaultHeaders = key ? {} : { authorization: null };
  }

  /** Keeps the whole body: not every compatible server puts its message under `error`. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body, text, headers);
  }
}

export function openaiClient(options: ClientOptions, key?: string): Post {
  const client = new Client(options, key);
  return (path, request) => client.post(path, request).asResponse();
}
