import { stripVTControlCharacters } from 'node:util';

/** Text that is safe to write to a terminal: no escape sequences, and no control characters but tab and newline. */
export const plain = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');

/** At most `width` characters of `text`, on one line. */
export function oneLine(text: string, width = 100): string {
  const line = plain(text.slice(0, width * 20))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

/** The head and tail of a text longer than `limit`. `whole` says where the rest can be found. */
export function clip(text: string, limit: number, whole = ''): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const gap = `[… ${count(text.length - 2 * half, 'character')} left out${whole && `; ${whole}`} …]`;
  return `${text.slice(0, half)}\n${gap}\n${text.slice(-half)}`.toWellFormed();
}

/** `count(1200, 'turn')` is "1,200 turns". Intl would add its data files to every start. */
export const count = (n: number, noun: string): string =>
  `${String(n).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${n === 1 ? '' : 's'}`;

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))}s`;
  if (ms < 3_600_000) return `${Number((ms / 60_000).toFixed(1))}m`;
  return `${Number((ms / 3_600_000).toFixed(1))}h`;
}

export const formatCost = (usd: number | null): string =>
  usd === null ? 'cost unknown' : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

/** Joins the parts that are not empty, a blank line between each two. */
export const paragraphs = (...parts: (string | false | undefined)[]): string =>
  parts.flatMap((part) => (part || '').trim() || []).join('\n\n');
