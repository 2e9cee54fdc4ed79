/** The object that `text` spells, or undefined if it spells anything else. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return value && typeof value === 'object' && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** JSON without half characters, which providers refuse. They are the only surrogates that `stringify` escapes. */
export function wellFormedJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\\\|\\ud[89a-f]../g, (match) => (match === '\\\\' ? match : '\uFFFD'));
}
