import { Journal } from './journal.js';

export class Store {
  #values = new Map();
  #journal;

  constructor(path) {
    this.#journal = new Journal(path);
    for (const [key, value] of this.#journal.read()) {
      if (value === undefined) this.#values.delete(key);
      else this.#values.set(key, value);
    }
  }

  get(key) {
    return this.#values.get(key);
  }

  keys() {
    return [...this.#values.keys()].sort();
  }

  set(key, value) {
    this.#journal.append([key, value]);
    this.#values.set(key, value);
  }

  delete(key) {
    if (!this.#values.has(key)) return;
    this.#journal.append([key]);
    this.#values.delete(key);
  }

  compact() {
    this.#journal.replace([...this.#values]);
  }
}
