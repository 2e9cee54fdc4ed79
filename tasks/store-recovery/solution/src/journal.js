import { appendFileSync, existsSync, readFileSync, renameSync, truncateSync, writeFileSync } from 'node:fs';
import { decode, encode } from './record.js';

export class Journal {
  #path;

  constructor(path) {
    this.#path = path;
  }

  read() {
    if (!existsSync(this.#path)) return [];
    const bytes = readFileSync(this.#path);
    const records = bytes
      .toString()
      .split('\n')
      .slice(0, -1)
      .map((line, at) => {
        try {
          return decode(line);
        } catch (cause) {
          throw new Error(`${this.#path} is damaged at line ${at + 1}`, { cause });
        }
      });
    truncateSync(this.#path, bytes.lastIndexOf('\n') + 1);
    return records;
  }

  append(record) {
    appendFileSync(this.#path, encode(record));
  }

  replace(records) {
    writeFileSync(`${this.#path}.new`, records.map(encode).join(''));
    renameSync(`${this.#path}.new`, this.#path);
  }
}
