import type { Message, Usage } from './types.ts';

const CHARACTERS_PER_TOKEN = 4;
const TOKENS_PER_IMAGE = 1600;

export const NO_USAGE: Usage = Object.freeze({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input: a.input + b.input,
  output: a.output + b.output,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
});

/** A rough count, from the length of the text. */
export function estimateTokens(subject: Message | string): number {
  if (typeof subject === 'string') return Math.ceil(subject.length / CHARACTERS_PER_TOKEN);
  const text = estimateTokens(subject.text);
  if (subject.type !== 'assistant') return text + (subject.images?.length ?? 0) * TOKENS_PER_IMAGE;
  const reasoning = estimateTokens(subject.reasoning ?? '');
  return subject.calls.reduce((sum, call) => sum + estimateTokens(call.arguments), text + reasoning);
}

type CacheCounts = { cached_tokens?: number; cache_write_tokens?: number } | null;

/** OpenAI's dialects count cached tokens inside the input. */
export function splitInput(wholeInput: number, output: number, cache?: CacheCounts): Usage {
  const cacheRead = cache?.cached_tokens ?? 0;
  const cacheWrite = cache?.cache_write_tokens ?? 0;
  return { input: Math.max(0, wholeInput - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}
