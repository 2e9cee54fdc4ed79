import type { Route } from './providers.ts';
import type { Usage } from './types.ts';

export interface Listing {
  window?: number;
  /** US dollars, or null if the price is unknown. */
  cost(usage: Usage): number | null;
}

/** What the bundled catalogue says of a model. It is large, so only a hosted provider loads it. */
export async function loadCatalogue({ id, provider }: Route): Promise<Listing> {
  if (!provider) return { cost: () => null };
  if (!provider.catalogue) return { cost: () => 0 };
  const { calcPrice } = await import('@pydantic/genai-prices');
  const options = { providerId: provider.catalogue };
  return {
    window: calcPrice({}, id, options)?.model.context_window,
    cost({ input, output, cacheRead, cacheWrite }) {
      const tokens = {
        input_tokens: input + cacheRead + cacheWrite,
        output_tokens: output,
        cache_read_tokens: cacheRead,
        cache_write_tokens: cacheWrite,
      };
      return calcPrice(tokens, id, options)?.total_price ?? null;
    },
  };
}
