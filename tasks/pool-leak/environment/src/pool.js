import { Waiters } from './waiters.js';

export class Pool {
  #waiters = new Waiters();
  #idle = [];
  #lent = new Set();
  #creating = 0;
  #options;

  constructor({ size, create, destroy = () => {} }) {
    this.#options = { size, create, destroy };
  }

  acquire({ signal } = {}) {
    const connection = this.#waiters.add(signal);
    this.#serve();
    return connection;
  }

  release(connection, { broken = false } = {}) {
    this.#lent.delete(connection);
    if (broken) {
      this.#options.destroy(connection);
      return;
    }
    this.#idle.push(connection);
    this.#serve();
  }

  #serve() {
    while (this.#waiters.length > 0 && this.#idle.length > 0) {
      const connection = this.#idle.pop();
      this.#lent.add(connection);
      this.#waiters.next().resolve(connection);
    }
    const room = this.#options.size - this.#lent.size - this.#creating;
    if (room > 0 && this.#waiters.length > this.#creating) this.#create();
  }

  async #create() {
    this.#creating++;
    try {
      this.#idle.push(await this.#options.create());
      this.#creating--;
      this.#serve();
    } catch (error) {
      this.#waiters.next()?.reject(error);
    }
  }
}
