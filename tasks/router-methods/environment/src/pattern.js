const segmentsOf = (path) => path.split('/').filter(Boolean);

/** The values of the `:names` in `pattern`, or undefined if `path` does not match it. */
export function matchPath(pattern, path) {
  const [wanted, given] = [segmentsOf(pattern), segmentsOf(path)];
  if (wanted.length !== given.length) return undefined;
  const params = {};
  for (const [at, segment] of wanted.entries()) {
    if (segment.startsWith(':')) params[segment.slice(1)] = decodeURIComponent(given[at]);
    else if (segment !== given[at]) return undefined;
  }
  return params;
}
