import type { ChatCompletionCreateParams, ChatCompletionMessageParam } from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import { parseObject } from '../json.ts';
import type { AssistantMessage, Message, Usage } from '../types.ts';
import { splitInput } from '../usage.ts';
import { dataUrl, effortOf, gptVersion, promptCacheKey } from './openai.ts';
import { DONE, type Emit, type WireFormat, type WireReply, type WireRequest } from './types.ts';

// Compatible servers leave out and add so much that OpenAI's own types do not describe their replies.
interface Call {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string | object };
  /** Gemini's thought signature. */
  extra_content?: unknown;
}
type Content = string | null | { text?: string; thinking?: Content }[];
type Detail = { type?: string; index?: number; text?: string; summary?: string; signature?: string };
interface Said {
  content?: Content;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  /** OpenRouter's signed and encrypted reasoning. */
  reasoning_details?: Detail[];
  tool_calls?: Call[] | null;
}
interface Completion {
  choices?: { message?: Said; delta?: Said; finish_reason?: string | null }[];
  usage?: (CompletionUsage & { prompt_cache_hit_tokens?: number; cached_tokens?: number }) | null;
}
interface Native {
  /** The field that the reasoning came in. */
  field?: 'reasoning_content' | 'reasoning';
  details?: Detail[];
  extras?: unknown[];
}

const FILLER = { role: 'assistant', content: 'Noted.' } as const;
/** What Google accepts in place of a signature, for a call that another model made. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

export const chat: WireFormat<Completion, Completion> = { path: '/chat/completions', encode, gather, decode };

function encode({ route, stream, system, messages, tools, thinking, cacheKey }: WireRequest): object {
  const provider = route.provider?.name;
  // From GPT-5.6 on, OpenAI takes tools in this dialect only if told not to reason.
  const usual = provider === 'openai' && tools.length && gptVersion(route.id) >= 5.6 ? 'off' : undefined;
  // Mistral's models refuse a user message right after a result, whoever serves them.
  const takesTurns = provider === 'mistral' || /stral\b|mixtral/i.test(route.id);
  const turns = messages.flatMap((message, index) => {
    const isAbrupt = takesTurns && message.type === 'user' && messages[index - 1]?.type === 'tool';
    return isAbrupt ? [FILLER, toWire(message)] : toWire(message, provider);
  });
  const body: ChatCompletionCreateParams = {
    model: route.id,
    messages: [...(system.trim() ? [{ role: 'system' as const, content: system }] : []), ...turns],
    tools: tools.length ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
    reasoning_effort: effortOf(route.id, thinking ?? usual),
    prompt_cache_key: provider === 'openai' ? promptCacheKey(cacheKey) : undefined,
    stream,
    // Mistral sends usage unasked, and refuses fields that it does not know.
    stream_options: stream && provider !== 'mistral' ? { include_usage: true } : undefined,
  };
  const cachesOnlyIfAsked = provider === 'openrouter' && route.id.startsWith('anthropic/');
  return cachesOnlyIfAsked && cacheKey ? { ...body, cache_control: { type: 'ephemeral' } } : body;
}

function toWire(message: Message, provider?: string): ChatCompletionMessageParam {
  if (message.type === 'assistant') return replyToWire(message, provider);
  if (message.type === 'tool') return { role: 'tool', tool_call_id: message.callId, content: message.text };
  if (!message.images?.length) return { role: 'user', content: message.text };
  const images = message.images.map((image) => ({ type: 'image_url' as const, image_url: { url: dataUrl(image) } }));
  return { role: 'user', content: [{ type: 'text', text: message.text }, ...images] };
}

function replyToWire(
  { text, reasoning, calls, native }: AssistantMessage,
  provider?: string,
): ChatCompletionMessageParam {
  const { field, details, extras } = (native ?? {}) as Native;
  const toolCalls = calls.map(({ id, name, arguments: input }, index) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: input },
    extra_content: extras?.[index] ?? (provider === 'google' && index === 0 ? UNSIGNED : undefined),
  }));
  return {
    role: 'assistant',
    content: text || null,
    // These two want reasoning in every earlier reply, another model's too.
    ...((provider === 'deepseek' || provider === 'moonshot') && { reasoning_content: ' ' }),
    ...(field && { [field]: reasoning ?? '' }),
    ...(details && { reasoning_details: details }),
    tool_calls: calls.length ? toolCalls : undefined,
  };
}

const flatten = (content?: Content): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
const textOf = (said: Said): string => flatten(said.content) + (said.refusal ?? '');
const reasoningOf = ({ reasoning_content, reasoning, content }: Said): string =>
  reasoning_content ||
  reasoning ||
  (Array.isArray(content) ? content.map((part) => flatten(part.thinking)).join('') : '');

function argumentsOf(call: Call): string {
  const written = call.function?.arguments ?? '';
  return typeof written === 'string' ? written : JSON.stringify(written);
}

async function gather(chunks: AsyncIterable<Completion | typeof DONE>, emit: Emit): Promise<Completion | undefined> {
  const message = { content: '', tool_calls: [] as Call[] } as Said & { content: string; tool_calls: Call[] };
  let finish_reason: string | undefined;
  let usage: Completion['usage'];
  for await (const chunk of chunks) {
    if (chunk === DONE) {
      finish_reason ??= 'stop';
      break;
    }
    const { delta, finish_reason: reason } = chunk.choices?.[0] ?? {};
    usage = chunk.usage ?? usage;
    finish_reason = reason || finish_reason;
    if (!delta) continue;
    emit({ type: 'reasoning', delta: reasoningOf(delta) });
    emit({ type: 'text', delta: textOf(delta) });
    message.content += textOf(delta);
    for (const field of ['reasoning_content', 'reasoning'] as const) {
      if (typeof delta[field] === 'string') message[field] = (message[field] ?? '') + delta[field];
    }
    for (const detail of delta.reasoning_details ?? []) message.reasoning_details = withDetail(message, detail);
    for (const fragment of delta.tool_calls ?? []) addFragment(message.tool_calls, fragment);
  }
  return finish_reason ? { choices: [{ message, finish_reason }], usage } : undefined;
}

/** The call that a fragment goes on with, or undefined if it opens one. Only a fragment with a name can. */
function ownerOf(calls: Call[], fragment: Call): Call | undefined {
  const { id, index } = fragment;
  const atIndex = calls.findLast((call) => call.index === index);
  const withId = id && atIndex?.id !== id ? calls.findLast((call) => call.id === id) : undefined;
  if (!fragment.function?.name) return withId ?? atIndex ?? calls.at(-1);
  if (!atIndex) return undefined;
  if (id && atIndex.id) return atIndex.id === id ? atIndex : withId;
  // With no id to tell by, more arguments after a whole object begin another call.
  return argumentsOf(fragment) && parseObject(argumentsOf(atIndex)) ? undefined : atIndex;
}

function addFragment(calls: Call[], fragment: Call): void {
  const call = ownerOf(calls, fragment);
  if (!call) return void calls.push(fragment);
  call.id ||= fragment.id;
  call.function = {
    name: call.function?.name || fragment.function?.name,
    arguments: argumentsOf(call) + argumentsOf(fragment),
  };
  call.extra_content ??= fragment.extra_content;
}

/** Text and summaries arrive in pieces, and a signature covers the whole. */
function withDetail({ reasoning_details: details = [] }: Said, piece: Detail): Detail[] {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.summary' ? 'summary' : piece.type === 'reasoning.text' && 'text';
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    return [...details, piece];
  }
  return details.with(-1, { ...last, ...piece, [field]: (last[field] ?? '') + (piece[field] ?? '') });
}

function decode({ choices, usage }: Completion): WireReply {
  const { message = {}, finish_reason } = choices?.[0] ?? {};
  const calls = message.tool_calls ?? [];
  const fields = (['reasoning_content', 'reasoning'] as const).filter((name) => typeof message[name] === 'string');
  const native: Native = {
    field: fields.find((name) => message[name]) ?? fields[0],
    details: message.reasoning_details?.length ? message.reasoning_details : undefined,
    extras: calls.some((call) => call.extra_content) ? calls.map((call) => call.extra_content) : undefined,
  };
  return {
    text: textOf(message),
    reasoning: reasoningOf(message),
    calls: calls.map((call) => ({ id: call.id ?? '', name: call.function?.name ?? '', arguments: argumentsOf(call) })),
    native: Object.values(native).some(Boolean) ? native : undefined,
    usage: usage ? usageOf(usage) : undefined,
    truncated: finish_reason === 'length',
    blocked: finish_reason === 'content_filter' ? finish_reason : undefined,
  };
}

function usageOf(usage: NonNullable<Completion['usage']>): Usage {
  const { prompt_tokens: input = 0, completion_tokens: output = 0, total_tokens: total = 0 } = usage;
  const cache = { cached_tokens: usage.prompt_cache_hit_tokens ?? usage.cached_tokens, ...usage.prompt_tokens_details };
  // Gemini and xAI bill reasoning as output, but count it only in the total.
  return splitInput(input, Math.max(output, total - input), cache);
}
