import { setTimeout as sleep } from 'node:timers/promises';
import { count, formatDuration } from '../common/text.ts';
import { Fault } from './faults.ts';

const MAX_RETRIES = 8;
/** For a server that is silent, or was never there: waiting is costly and seldom helps. */
const FEW_RETRIES = 2;
const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 30_000;
const MAX_RETRY_AFTER_MS = 5 * 60_000;

export interface RetryOptions {
  signal: AbortSignal;
  /** The server has answered before, so it may only be restarting. */
  wasReached: boolean;
  onRetry(fault: Fault, delayMs: number): void;
}

/** The one retry layer. Every attempt carries the same key and its own count, so a server can tell it is a repeat. */
export async function withRetries<T>(
  attempt: (headers: Record<string, string>) => Promise<T>,
  { signal, wasReached, onRetry }: RetryOptions,
): Promise<T> {
  const key = `ouro-${Date.now().toString(36)}-${Math.random().toString(36).slice(2)}`;
  for (let retries = 0, slowFaults = 0; ; retries++) {
    try {
      const marks = { 'idempotency-key': key, 'x-stainless-retry-count': String(retries) };
      return await attempt({ 'content-type': 'application/json', ...marks });
    } catch (fault) {
      if (!(fault instanceof Fault) || !['passing', 'silent', 'unreachable'].includes(fault.kind)) throw fault;
      if (fault.kind === 'silent' || (fault.kind === 'unreachable' && !wasReached)) slowFaults++;
      const backoff = Math.min(FIRST_DELAY_MS * 2 ** retries, MAX_DELAY_MS) * (1 - Math.random() / 4);
      const delayMs = Math.round(fault.retryAfter ?? backoff);
      if (delayMs > MAX_RETRY_AFTER_MS) fault.message += ` (the limit resets in ${formatDuration(delayMs)})`;
      else if (retries === MAX_RETRIES || slowFaults > FEW_RETRIES) {
        fault.message += ` (after ${count(retries + 1, 'attempt')})`;
      } else {
        onRetry(fault, delayMs);
        await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
        continue;
      }
      throw fault;
    }
  }
}
