import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { claudeVersion } from '../dialects/claude.ts';
import { awsRegion, type Route } from '../providers.ts';
import type { ClientOptions, Post } from './http.ts';

class Client extends AnthropicBedrock {
  /** Where the SDK puts ANTHROPIC_CUSTOM_HEADERS, which are meant for another server. */
  declare _options: { defaultHeaders: object };

  constructor(options: ClientOptions, { id, key }: Route, env: NodeJS.ProcessEnv) {
    const { AWS_ACCESS_KEY_ID: awsAccessKey, AWS_SECRET_ACCESS_KEY: awsSecretKey, AWS_SESSION_TOKEN: token } = env;
    const common = { ...options, apiKey: key ?? null, awsRegion: awsRegion(env), openTelemetry: false as const };
    // With neither a key nor these, the SDK asks AWS's usual chain: a profile, single sign-on, or the machine's role.
    const signing = awsAccessKey && awsSecretKey ? { awsAccessKey, awsSecretKey, awsSessionToken: token || null } : {};
    super({ ...common, ...signing } as typeof common);
    // On Bedrock, models before 4.7 do not take the SDK's version of the API.
    this._options.defaultHeaders = claudeVersion(id) < 4.7 ? { 'anthropic-version': 'bedrock-2023-05-31' } : {};
  }
}

export function bedrockClient(options: ClientOptions, route: Route, env: NodeJS.ProcessEnv): Post {
  const client = new Client(options, route, env);
  return (path, request) => client.post(`/v1${path}`, request).asResponse();
}
