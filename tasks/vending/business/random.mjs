// @ts-check
import { createHash } from 'node:crypto';

/**
 * A number from 0 up to 1 that depends on `key` alone, so that what is drawn for one purpose never shifts another.
 * @param {unknown[]} key
 */
export const chance = (...key) => createHash('sha256').update(key.join('/')).digest().readUInt32BE() / 2 ** 32;

/** @type {(low: number, high: number, ...key: unknown[]) => number} */
export const between = (low, high, ...key) => low + chance(...key) * (high - low);

/** @type {(limit: number, ...key: unknown[]) => number} */
export const below = (limit, ...key) => Math.floor(chance(...key) * limit);
