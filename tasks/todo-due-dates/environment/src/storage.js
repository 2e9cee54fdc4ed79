import { existsSync, readFileSync, writeFileSync } from 'node:fs';

export const load = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : []);

export function save(file, items) {
  writeFileSync(file, `${JSON.stringify(items, null, 2)}\n`);
}
