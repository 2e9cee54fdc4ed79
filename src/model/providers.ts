import { UsageError } from '../common/errors.ts';
import type { Connection, Dialect } from './types.ts';

export interface Provider {
  /** What comes before the slash in `--model`. */
  name: string;
  url: string;
  dialect: Dialect;
  /** The variable that holds its key. A local server has none. */
  key?: string;
  /** A suggestion, as `--model` takes it. */
  model: string;
  /** Its name in the price catalogue. */
  catalogue?: string;
}

type Row = [name: string, url: string, key: string, model: string, rest?: Partial<Provider>];

// biome-ignore format: a table
const HOSTED: Row[] = [
  ['anthropic', 'https://api.anthropic.com/v1', 'ANTHROPIC_API_KEY', 'claude-sonnet-5-5', { dialect: 'messages' }],
  ['openai', 'https://api.openai.com/v1', 'OPENAI_API_KEY', 'gpt-5.6-sol', { dialect: 'responses' }],
  ['openrouter', 'https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY', 'anthropic/claude-sonnet-5.5'],
  ['google', 'https://generativelanguage.googleapis.com/v1beta/openai', 'GEMINI_API_KEY', 'gemini-3.8-flash'],
  ['deepseek', 'https://api.deepseek.com/v1', 'DEEPSEEK_API_KEY', 'deepseek-v4-pro'],
  ['xai', 'https://api.x.ai/v1', 'XAI_API_KEY', 'grok-4.7', { catalogue: 'x-ai' }],
  ['mistral', 'https://api.mistral.ai/v1', 'MISTRAL_API_KEY', 'mistral-medium-3-5'],
  ['moonshot', 'https://api.moonshot.ai/v1', 'MOONSHOT_API_KEY', 'kimi-k3', { catalogue: 'moonshotai' }],
  ['groq', 'https://api.groq.com/openai/v1', 'GROQ_API_KEY', 'openai/gpt-oss-120b'],
  ['cerebras', 'https://api.cerebras.ai/v1', 'CEREBRAS_API_KEY', 'gpt-oss-120b'],
  ['fireworks', 'https://api.fireworks.ai/inference/v1', 'FIREWORKS_API_KEY', 'accounts/fireworks/models/kimi-k3'],
  ['bedrock', 'https://bedrock-runtime.REGION.amazonaws.com', 'AWS_BEARER_TOKEN_BEDROCK',
    'global.anthropic.claude-sonnet-5-5', { dialect: 'messages', catalogue: 'aws' }],
];

const LOCAL: [name: string, port: number, model: string][] = [
  ['ollama', 11434, 'gpt-oss:20b'],
  ['llamacpp', 8080, 'default'],
  ['lmstudio', 1234, 'openai/gpt-oss-20b'],
  ['vllm', 8000, 'openai/gpt-oss-20b'],
];

/** In the order in which `defaultModel` prefers them. */
export const PROVIDERS: readonly Provider[] = [
  ...HOSTED.map(
    ([name, url, key, model, rest]): Provider => ({
      name,
      url,
      key,
      model: `${name}/${model}`,
      dialect: 'chat',
      catalogue: name,
      ...rest,
    }),
  ),
  ...LOCAL.map(
    ([name, port, model]): Provider => ({
      name,
      url: `http://127.0.0.1:${port}/v1`,
      model: `${name}/${model}`,
      dialect: 'chat',
    }),
  ),
];

const SECRETS = [
  ...HOSTED.map(([, , key]) => key),
  ...['OURO_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'OPENAI_ADMIN_KEY', 'ANTHROPIC_CUSTOM_HEADERS', 'OPENAI_CUSTOM_HEADERS'],
  ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
];

/** The environment for kernels and gates, whose output reaches the model and the log. */
export const withoutModelKeys = (env: NodeJS.ProcessEnv, keep: string[] = []): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => keep.includes(name) || !SECRETS.includes(name)));

/** The suggested model of the first provider whose key is set. */
export function defaultModel(env: NodeJS.ProcessEnv): string {
  const provider = PROVIDERS.find(({ key }) => key && env[key]?.trim());
  if (provider) return provider.model;
  throw new UsageError(
    'No model is set. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENROUTER_API_KEY, or pass --model PROVIDER/ID ' +
      '(such as ollama/gpt-oss:20b), or --base-url URL --model ID. `ouro demo` needs no model.',
  );
}

/** Where the requests for one model go. `provider` is absent for a server named by `--base-url`. */
export interface Route {
  id: string;
  url: string;
  dialect: Dialect;
  key?: string;
  provider?: Provider;
}

function readKey(env: NodeJS.ProcessEnv, variable: string): string | undefined {
  const key = env[variable]?.trim();
  if (key && /[^ -~]/.test(key)) throw new UsageError(`${variable} holds a line break or other stray character.`);
  return key || undefined;
}

function checkUrl(text: string, source: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password) throw new UsageError(`${source} holds a password. Use OURO_API_KEY instead.`);
  if (url?.protocol.match(/^https?:$/) && !url.search) return url.href.replace(/\/+$/, '');
  throw new UsageError(`${source} must be a URL such as http://127.0.0.1:8080/v1, not "${text}".`);
}

export const awsRegion = (env: NodeJS.ProcessEnv): string => env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';

export function routeOf(name: string, { env, baseUrl, dialect }: Connection): Route {
  if (baseUrl) {
    const url = checkUrl(baseUrl, '--base-url');
    return { id: name, url, dialect: dialect ?? 'chat', key: readKey(env, 'OURO_API_KEY') };
  }
  const [prefix = '', ...rest] = name.split('/');
  const provider = PROVIDERS.find((each) => each.name === prefix.toLowerCase());
  if (!provider) {
    const names = PROVIDERS.map((each) => each.name).join(', ');
    throw new UsageError(
      `The model "${name}" names no known provider. Write PROVIDER/ID, with one of ${names}; or add --base-url URL.`,
    );
  }
  const id = rest.join('/');
  if (!id) throw new UsageError(`The model "${name}" lacks an id. Try ${provider.model}.`);
  const key = readKey(env, provider.key ?? 'OURO_API_KEY');

  if (provider.name === 'bedrock') {
    const url = env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME || provider.url.replace('REGION', awsRegion(env));
    return { id, url: checkUrl(url, 'The Bedrock endpoint'), dialect: 'messages', key, provider };
  }
  if (provider.key && !key) throw new UsageError(`Set ${provider.key} to use ${name}.`);
  // Beside a gateway's address, the vendor's variable holds the gateway's key.
  const gateway = provider.key?.replace('API_KEY', 'BASE_URL');
  if (gateway && env[gateway] && !env[gateway].startsWith(new URL(provider.url).origin)) {
    throw new UsageError(`${gateway} is set, and ouro does not read it. Unset it, or use --base-url and OURO_API_KEY.`);
  }
  const offersIt = !provider.key || (provider.name === 'openai' && dialect === 'chat');
  return { id, url: provider.url, dialect: dialect && offersIt ? dialect : provider.dialect, key, provider };
}
