import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { UsageError } from './errors.js';

export function load(file) {
  const stored = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [];
  if (stored.version > 2) throw new UsageError(`${file} was written by a later version`);
  if (!Array.isArray(stored)) return stored;
  const nextId = Math.max(0, ...stored.map((item) => item.id)) + 1;
  return { version: 2, nextId, items: stored.map((item) => ({ ...item, due: null })) };
}

export function save(file, todos) {
  writeFileSync(file, `${JSON.stringify(todos, null, 2)}\n`);
}
