import { Router } from './router.js';

export class App extends Router {
  #middleware = [];

  /** `middleware(request, next)` gives a response, usually that of `await next()`. */
  use(middleware) {
    this.#middleware.push(middleware);
    return this;
  }

  async #route(request) {
    const routes = this.matching(request.path);
    if (routes.length === 0) return { status: 404, body: 'Not found' };
    const routeFor = (method) => routes.find((route) => route.method === method);
    const route = routeFor(request.method) ?? (request.method === 'HEAD' && routeFor('GET'));
    if (route) return route.handler({ ...request, params: route.params });
    const methods = new Set(['OPTIONS', ...routes.map(({ method }) => method)]);
    if (methods.has('GET')) methods.add('HEAD');
    const headers = { allow: [...methods].sort().join(', ') };
    return request.method === 'OPTIONS'
      ? { status: 204, headers }
      : { status: 405, headers, body: 'Method not allowed' };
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
    const length = String(Buffer.byteLength(body));
    return { status, headers: { ...headers, 'content-length': length }, body: method === 'HEAD' ? '' : body };
  }
}
