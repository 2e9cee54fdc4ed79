/** Promises that are settled in the order in which they were asked for. */
export class Waiters {
  #queue = [];

  get length() {
    return this.#queue.length;
  }

  add(signal) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const leave = () => {
        this.#queue = this.#queue.filter((waiter) => waiter.leave !== leave);
        reject(signal.reason);
      };
      this.#queue.push({ resolve, reject, signal, leave });
      signal?.addEventListener('abort', leave);
    });
  }

  next() {
    const waiter = this.#queue.shift();
    waiter?.signal?.removeEventListener('abort', waiter.leave);
    return waiter;
  }
}
