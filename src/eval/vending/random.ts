import { createHash } from 'node:crypto';

export interface Random {
  /** From `low` up to, but not including, `high`. */
  between(low: number, high: number): number;
  below(limit: number): number;
  pick<T>(items: readonly T[]): T;
}

/** A stream of numbers that depends on `key` alone, so that what is drawn for one purpose never shifts another. */
export function randomFor(...key: (string | number)[]): Random {
  let block = createHash('sha512').update(key.join('/')).digest();
  let used = 0;
  function next(): number {
    if (used === block.length) [block, used] = [createHash('sha512').update(block).digest(), 0];
    used += 4;
    return block.readUInt32BE(used - 4) / 2 ** 32;
  }
  const below = (limit: number): number => Math.floor(next() * limit);
  return {
    between: (low, high) => low + next() * (high - low),
    below,
    pick: <T>(items: readonly T[]): T => items[below(items.length)] as T,
  };
}
