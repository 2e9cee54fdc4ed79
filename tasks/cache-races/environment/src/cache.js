import { Lru } from './lru.js';

export class LoadingCache {
  #loading = new Map();
  #values;
  #options;

  constructor({ load, capacity = 100, ttl = 60_000, now = Date.now }) {
    this.#values = new Lru(capacity);
    this.#options = { load, ttl, now };
  }

  async get(key) {
    const entry = this.#values.get(key);
    if (entry && entry.expires > this.#options.now()) return entry.value;
    if (!this.#loading.has(key)) this.#loading.set(key, this.#load(key));
    return this.#loading.get(key);
  }

  async #load(key) {
    const value = await this.#options.load(key);
    this.#loading.delete(key);
    this.set(key, value);
    return value;
  }

  set(key, value) {
    this.#values.set(key, { value, expires: this.#options.now() + this.#options.ttl });
  }

  invalidate(key) {
    this.#values.delete(key);
  }

  clear() {
    this.#values.clear();
  }
}
