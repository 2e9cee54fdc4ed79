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

  find(method, path, base = '') {
    for (const item of this.#items) {
      if (item.router) {
        const found = item.router.find(method, path, `${base}/${item.prefix}`);
        if (found) return found;
      } else if (item.method === method) {
        const params = matchPath(`${base}/${item.pattern}`, path);
        if (params) return { handler: item.handler, params };
      }
    }
    return undefined;
  }
}
