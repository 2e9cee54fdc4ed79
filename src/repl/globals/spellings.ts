/** Adds Prime Agent's spelling of each camelCase name: `createMemory` is `create_memory` too. */
export function withSnakeCase<Api extends object>(api: Api): Api {
  const aliases = Object.entries(api).map(([name, value]) => [
    name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    value,
  ]);
  return { ...api, ...Object.fromEntries(aliases) };
}
