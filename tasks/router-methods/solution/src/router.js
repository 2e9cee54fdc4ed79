import { matchPath } from './pattern.js';

export class Router {
  #items = [];

  on(method, pattern, handler) {
    this.#items.push({ method: method.toUpperCase(), pattern, handler });
    return this;
  }

  mount(prefix, router) {
    this.#items.push({ prefix, router });
    return this;
  }

  /** Every route for `path`, in the order in which they were added. */
  matching(path, base = '') {
    return this.#items.flatMap(({ router, prefix, method, pattern, handler }) => {
      if (router) return router.matching(path, `${base}/${prefix}`);
      const params = matchPath(`${base}/${pattern}`, path);
      return params ? [{ method, handler, params }] : [];
    });
  }
}
