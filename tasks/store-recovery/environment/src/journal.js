import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { decode, encode } from './record.js';

export class Journal {
  #path;

  constructor(path) {
    this.#path = path;
  }

  read() {
    if (!existsSync(this.#path)) return [];
    return readFileSync(this.#path, 'utf8').split('\n').filter(Boolean).map(decode);
  }

  append(record) {
    appendFileSync(this.#path, encode(record));
  }

  replace(records) {
    writeFileSync(`${this.#path}.new`, records.map(encode).join(''));
    renameSync(`${this.#path}.new`, this.#path);
  }
}
