/** Promises that are settled in the order in which they were asked for. */
export class Waiters {
  #queue = [];

  get length() {
    return this.#queue.length;
  }

  add(signal) {
    return new Promise((resolve, reject) => {
      this.#queue.push({ resolve, reject });
      signal?.addEventListener('abort', () => reject(signal.reason));
    });
  }

  next() {
    return this.#queue.shift();
  }
}
