import { loadCatalogue } from './catalogue.ts';
import { routeOf } from './providers.ts';
import type { Connection, Model } from './types.ts';

const DEFAULT_WINDOW = 128_000;

/** Checks the name and the key at once, and loads the rest on first use. */
export function createModel(name: string, connection: Connection): Model {
  const route = routeOf(name, connection);
  let connected: Promise<Model['complete']> | undefined;
  return {
    name,
    contextWindow: async () => connection.contextWindow ?? (await loadCatalogue(route)).window ?? DEFAULT_WINDOW,
    async complete(request, signal, onEvent) {
      connected ??= import('./remote.ts').then(({ connect }) => connect(name, route, connection));
      return (await connected)(request, signal, onEvent);
    },
  };
}
