import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { fromNodeProviderChain } from '@aws-sdk/credential-providers';
import { claudeVersion } from '../dialects/claude.ts';
import { awsRegion, type Route } from '../providers.ts';
import type { ClientOptions, Post } from './http.ts';

/** The SDK would find these by itself, but in the process's environment, and by an import that bundling breaks. */
function credentialsIn(env: NodeJS.ProcessEnv): ReturnType<typeof fromNodeProviderChain> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN: token } = env;
  if (accessKeyId && secretAccessKey)
    return async () => ({ accessKeyId, secretAccessKey, sessionToken: token || undefined });
  return fromNodeProviderChain({ profile: env.AWS_PROFILE || undefined });
}

class Client extends AnthropicBedrock {
  /** Where the SDK puts ANTHROPIC_CUSTOM_HEADERS, which are meant for another server. */
  declare _options: { defaultHeaders: object };

  constructor(options: ClientOptions, { id, key }: Route, env: NodeJS.ProcessEnv) {
    const credentials = credentialsIn(env);
    super({
      ...options,
      apiKey: key ?? null,
      awsRegion: awsRegion(env),
      providerChainResolver: async () => credentials,
      openTelemetry: false,
    });
    // On Bedrock, models before 4.7 do not take the SDK's version of the API.
    this._options.defaultHeaders = claudeVersion(id) < 4.7 ? { 'anthropic-version': 'bedrock-2023-05-31' } : {};
  }
}

export function bedrockClient(options: ClientOptions, route: Route, env: NodeJS.ProcessEnv): Post {
  const client = new Client(options, route, env);
  return (path, request) => client.post(`/v1${path}`, request).asResponse();
}
