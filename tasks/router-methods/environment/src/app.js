import { Router } from './router.js';

export class App extends Router {
  #middleware = [];

  /** `middleware(request, next)` gives a response, usually that of `await next()`. */
  use(middleware) {
    this.#middleware.push(middleware);
    return this;
  }

  async #route(request) {
    const route = this.find(request.method, request.path);
    if (!route) return { status: 404, body: 'Not found' };
    return route.handler({ ...request, params: route.params });
  }

  /** Answers `{ method, url }` with `{ status, headers, body }`. */
  async handle({ method, url }) {
    const request = { method, path: url.split('?')[0] };
    const run = async (at) => {
      const middleware = this.#middleware[at];
      const response = await (middleware ? middleware(request, () => run(at + 1)) : this.#route(request));
      return { status: 200, headers: {}, body: '', ...response };
    };
    const { status, headers, body } = await run(0).catch(() => ({ status: 500, body: 'Server error' }));
    return { status, headers: { ...headers, 'content-length': String(Buffer.byteLength(body)) }, body };
  }
}
