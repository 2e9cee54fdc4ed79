import { loadCatalogue } from './catalogue.ts';
import { routeOf } from './providers.ts';
import type { Connection, Model } from './types.ts';

const DEFAULT_WINDOW = 128_000;

/** Checks the name and the key at once, and loads the rest on first use. */
export function createModel(name: string, connection: Connection): Model {
  if (name.startsWith('replay/')) {
    return {
      name,
      // A recording cannot write a summary, so it must never be asked for one.
      contextWindow: async () => Number.MAX_SAFE_INTEGER,
      complete: lazily(async () => (await import('./replay.ts')).replay(name, connection.cwd)),
    };
  }
  const route = routeOf(name, connection);
  return {
    name,
    contextWindow: async () => connection.contextWindow ?? (await loadCatalogue(route)).window ?? DEFAULT_WINDOW,
    complete: lazily(async () => (await import('./remote.ts')).connect(name, route, connection)),
  };
}

function lazily(load: () => Promise<Model['complete']>): Model['complete'] {
  let loaded: Promise<Model['complete']> | undefined;
  return async (request, signal, onEvent) => {
    loaded ??= load();
    return (await loaded)(request, signal, onEvent);
  };
}
