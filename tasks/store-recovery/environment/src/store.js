import { Journal } from './journal.js';

export class Store {
  #values = new Map();
  #journal;

  constructor(path) {
    this.#journal = new Journal(path);
    for (const [key, value] of this.#journal.read()) {
      if (value) this.#values.set(key, value);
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
    if (!this.get(key)) return;
    this.#journal.append([key]);
    this.#values.delete(key);
  }

  compact() {
    this.#journal.replace(this.#journal.read().filter(([key]) => this.#values.has(key)));
  }
}
