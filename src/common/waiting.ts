/** Settles as `promise` does, or rejects as soon as `signal` aborts. */
export function until<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
  });
}

/** Lets code wait until something has happened, and then look at what it was. */
export class Bell {
  #listeners: (() => void)[] = [];

  ring(): void {
    for (const listener of this.#listeners.splice(0)) listener();
  }

  next(signal: AbortSignal): Promise<void> {
    return until(new Promise<void>((resolve) => this.#listeners.push(resolve)), signal);
  }
}

/** A number of places, given out in the order asked for. */
export class Slots {
  #free: number;
  readonly #queue = new Set<() => void>();

  constructor(size: number) {
    this.#free = size;
  }

  take(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const abort = (): void => {
        this.#queue.delete(admit);
        reject(signal.reason);
      };
      const admit = (): void => {
        this.#queue.delete(admit);
        signal.removeEventListener('abort', abort);
        this.#free--;
        resolve();
      };
      if (this.#free > 0) return admit();
      this.#queue.add(admit);
      signal.addEventListener('abort', abort, { once: true });
    });
  }

  giveBack(): void {
    this.#free++;
    this.#queue.values().next().value?.();
  }
}
