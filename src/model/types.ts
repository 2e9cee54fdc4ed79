import type { Image } from '../common/image.ts';

/** Four disjoint token counts: `input` leaves out what was read from or written to the cache. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, so not always JSON. */
  arguments: string;
}

export interface UserMessage {
  type: 'user';
  text: string;
  images?: Image[];
}

export interface AssistantMessage {
  type: 'assistant';
  model: string;
  text: string;
  reasoning?: string;
  calls: ToolCall[];
  /** Signed or encrypted reasoning, which only the dialect and model that wrote it get back. */
  native?: unknown;
}

export interface ToolMessage {
  type: 'tool';
  callId: string;
  text: string;
  images?: Image[];
  failed?: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export const DIALECTS = ['chat', 'responses', 'messages'] as const;
export type Dialect = (typeof DIALECTS)[number];

export const THINKING_LEVELS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Thinking = (typeof THINKING_LEVELS)[number];

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  system: string;
  /** As logged. The model repairs gaps and odd ids on the way out, and never changes these objects. */
  messages: readonly Message[];
  tools: ToolSpec[];
  thinking?: Thinking;
  /** The same for every request of one conversation; absent for a call that nothing will extend. */
  cacheKey?: string;
}

export interface Spend {
  usage: Usage;
  /** US dollars, or null if the price is unknown. */
  cost: number | null;
  /** The server sent no usage, so the counts come from the length of the text. */
  estimated?: boolean;
}

export interface Reply extends Spend {
  message: AssistantMessage;
  /** The output limit cut the reply short. */
  truncated: boolean;
  /** The size of the request and this reply. Present only when `usage` also covers empty replies before it. */
  contextTokens?: number;
}

/** A `retry` voids the deltas before it. */
export type ModelEvent =
  | { type: 'text'; delta: string }
  | { type: 'reasoning'; delta: string }
  | { type: 'retry'; attempt: number; delayMs: number; reason: string };

export interface Model {
  /** As the user named it. */
  readonly name: string;
  contextWindow(): Promise<number>;
  /** Retries what can be retried. Rejects with a `ModelError`, or with the signal's reason. */
  complete(request: ModelRequest, signal: AbortSignal, onEvent?: (event: ModelEvent) => void): Promise<Reply>;
}

/** How to reach a model. Keys are read from `env`, never from the process. */
export interface Connection {
  env: NodeJS.ProcessEnv;
  cwd: string;
  baseUrl?: string;
  dialect?: Dialect;
  stream: boolean;
  contextWindow?: number;
  /** Milliseconds without a model event before a request is given up and retried. */
  modelTimeout: number;
}

/**
 * - `overflow`: the request is larger than the window.
 * - `stopped`: an eval server ended the rollout, which is final for the whole tree.
 * - `refused`: a 4xx that sending again cannot change.
 * - `unavailable`: the retries are spent.
 */
export type ModelFailure = 'overflow' | 'stopped' | 'refused' | 'unavailable';

export class ModelError extends Error {
  override name = 'ModelError';
  readonly kind: ModelFailure;
  /** What the empty or filtered replies before the failure cost. */
  spend?: Spend;

  constructor(kind: ModelFailure, message: string) {
    super(message);
    this.kind = kind;
  }
}
