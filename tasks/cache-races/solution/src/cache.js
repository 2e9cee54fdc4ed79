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
    return this.#loading.get(key) ?? this.#load(key);
  }

  async #load(key) {
    const loading = Promise.resolve(this.#options.load(key));
    const current = () => this.#loading.get(key) === loading;
    this.#loading.set(key, loading);
    try {
      const value = await loading;
      if (current()) this.set(key, value);
      return value;
    } finally {
      if (current()) this.#loading.delete(key);
    }
  }

  set(key, value) {
    this.#loading.delete(key);
    this.#values.set(key, { value, expires: this.#options.now() + this.#options.ttl });
  }

  invalidate(key) {
    this.#loading.delete(key);
    this.#values.delete(key);
  }

  clear() {
    this.#loading.clear();
    this.#values.clear();
  }
}
