import { LoadingCache } from './cache.js';

export class Profiles {
  #database;
  #cache;

  constructor(database, options) {
    this.#database = database;
    this.#cache = new LoadingCache({ ...options, load: (id) => database.read(id) });
  }

  find(id) {
    return this.#cache.get(id);
  }

  async update(id, changes) {
    await this.#database.write(id, changes);
    this.#cache.invalidate(id);
  }
}
