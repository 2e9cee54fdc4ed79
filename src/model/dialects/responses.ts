import type {
  Response,
  ResponseCreateParams,
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseReasoningItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import type { AssistantMessage, Message, ToolCall, ToolMessage, UserMessage } from '../types.ts';
import { splitInput } from '../usage.ts';
import { canReason, dataUrl, effortOf, promptCacheKey } from './openai.ts';
import { DONE, type Emit, type WireFormat, type WireReply, type WireRequest } from './types.ts';

/** The reply's items in their order. A call is only a place, since the message holds it already. */
interface Native {
  items: (ResponseReasoningItem | ResponseOutputMessage | { type: 'function_call'; id?: string })[];
}

export const responses: WireFormat<Response, ResponseStreamEvent> = { path: '/responses', encode, gather, decode };

function encode({ route, stream, system, messages, tools, thinking, cacheKey }: WireRequest): ResponseCreateParams {
  const reasons = canReason(route.id);
  const summary = thinking === 'off' ? undefined : 'auto';
  return {
    model: route.id,
    instructions: system.trim() ? system : undefined,
    input: messages.flatMap(toWire),
    // A strict schema would make every optional argument required.
    tools: tools.length ? tools.map((tool) => ({ type: 'function', ...tool, strict: false })) : undefined,
    reasoning: reasons && thinking ? { effort: effortOf(route.id, thinking), summary } : undefined,
    include: reasons ? ['reasoning.encrypted_content'] : undefined,
    prompt_cache_key: promptCacheKey(cacheKey),
    store: false,
    stream,
  };
}

function toWire(message: Message): ResponseInputItem[] {
  if (message.type === 'assistant') return replyToWire(message);
  if (message.type === 'user') return [{ role: 'user', content: contentOf(message) }];
  return [{ type: 'function_call_output', call_id: message.callId, output: contentOf(message) }];
}

function contentOf({ text, images }: UserMessage | ToolMessage): string | ResponseInputContent[] {
  if (!images?.length) return text;
  return [
    { type: 'input_text', text },
    ...images.map((image) => ({ type: 'input_image', image_url: dataUrl(image), detail: 'auto' }) as const),
  ];
}

function replyToWire({ text, calls, native }: AssistantMessage): ResponseInputItem[] {
  const callToWire = ({ id, ...call }: ToolCall): ResponseInputItem => ({
    type: 'function_call',
    call_id: id,
    ...call,
  });
  const items = (native as Native | undefined)?.items;
  const waiting = calls.map(callToWire);
  if (!items) return text ? [{ type: 'message', role: 'assistant', content: text }, ...waiting] : waiting;
  return items.map(
    (item) => (item.type === 'function_call' ? { ...waiting.shift(), ...item } : item) as ResponseInputItem,
  );
}

async function gather(
  events: AsyncIterable<ResponseStreamEvent | typeof DONE>,
  emit: Emit,
): Promise<Response | undefined> {
  const finished: ResponseOutputItem[] = [];
  for await (const event of events) {
    if (event === DONE) break;
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        emit({ type: 'text', delta: event.delta });
        break;
      case 'response.reasoning_summary_part.added':
        emit({ type: 'reasoning', delta: event.summary_index ? '\n\n' : '' });
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        emit({ type: 'reasoning', delta: event.delta });
        break;
      case 'response.output_item.done':
        finished.push(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
        // Some servers do not repeat the items in the last event.
        return event.response.output?.length ? event.response : { ...event.response, output: finished };
    }
  }
  return undefined;
}

const textOf = ({ content }: ResponseOutputMessage): string =>
  content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');

function decode({ output = [], usage, status, incomplete_details }: Response): WireReply {
  const reply: WireReply = { text: '', reasoning: '', calls: [], truncated: status === 'incomplete' };
  const items: Native['items'] = [];
  for (const item of output) {
    if (item.type === 'function_call') {
      reply.calls.push({ id: item.call_id ?? '', name: item.name, arguments: item.arguments ?? '' });
      items.push({ type: item.type, id: item.id });
    } else if (item.type === 'message' && textOf(item).trim()) {
      reply.text += textOf(item);
      items.push(item);
    } else if (item.type === 'reasoning') {
      const parts = item.summary?.length ? item.summary : (item.content ?? []);
      reply.reasoning += parts.map(({ text }) => text).join('\n\n');
      items.push(item);
    }
  }
  // The API refuses reasoning that led to nothing.
  while (items.at(-1)?.type === 'reasoning') items.pop();
  if (items.some((item) => item.type === 'reasoning' || 'phase' in item)) reply.native = { items } satisfies Native;
  if (usage) reply.usage = splitInput(usage.input_tokens ?? 0, usage.output_tokens ?? 0, usage.input_tokens_details);
  if (incomplete_details?.reason === 'content_filter') reply.blocked = incomplete_details.reason;
  return reply;
}
