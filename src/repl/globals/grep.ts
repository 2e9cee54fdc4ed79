import { existsSync, readFileSync, statSync } from 'node:fs';
import { count } from '../../common/text.ts';
import { checkOptions, describe, pathFrom } from './arguments.ts';
import { listing, type Match } from './files/listing.ts';
import { isBinary } from './files/load.ts';

const MAX_ROWS = 100_000;
const MAX_FILE_BYTES = 256 << 20;
const LINE_WIDTH = 400;

interface GrepOptions {
  path?: string | string[];
  glob?: string;
  ignoreCase?: boolean;
}

/** A string matches as a regular expression or as it stands, so that `sum(a, b)` finds what was meant. */
function expressionFor(pattern: string | RegExp, ignoreCase?: boolean): RegExp {
  const [source, flags] =
    pattern instanceof RegExp
      ? [pattern.source, pattern.flags.replace(/[gy]/g, '')]
      : [pattern.replace(/^\(\?i\)/, ''), pattern.startsWith('(?i)') ? 'i' : ''];
  const allFlags = ignoreCase && !flags.includes('i') ? `${flags}i` : flags;
  if (pattern instanceof RegExp) return new RegExp(source, allFlags);
  const literal = source.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  try {
    const alone = new RegExp(source, allFlags);
    return literal === source ? alone : new RegExp(`${source}|${literal}`, allFlags);
  } catch {
    return new RegExp(literal, allFlags);
  }
}

/** The part of a long line around the match. It is a copy, for a slice would keep its whole file in memory. */
function excerpt(line: string, at: number): string {
  const from = line.length > LINE_WIDTH ? Math.max(0, at - LINE_WIDTH / 4) : 0;
  const text = `${from ? '…' : ''}${line.slice(from, from + LINE_WIDTH)}${from + LINE_WIDTH < line.length ? '…' : ''}`;
  return Buffer.from(text).toString();
}

export async function grep(
  pattern: string | RegExp,
  where?: GrepOptions['path'] | GrepOptions,
  options?: GrepOptions,
): Promise<Match[]> {
  if (typeof pattern !== 'string' && !(pattern instanceof RegExp)) {
    throw new TypeError(`grep(pattern, path?) needs a string or a RegExp, and got ${describe(pattern)}.`);
  }
  const [place, given] = typeof where === 'object' && !Array.isArray(where) ? [undefined, where] : [where, options];
  const {
    path = place ?? '.',
    glob,
    ignoreCase,
  } = checkOptions<GrepOptions>('grep', given, ['path', 'glob', 'ignoreCase']);
  const expression = expressionFor(pattern, ignoreCase);
  const { expand, ifReadable, matcherFor } = await import('./files/walk.ts');
  const files = [path].flat().flatMap((each) => {
    const exists = existsSync(pathFrom('grep', each));
    // As with other greps, `*.ts` means such files at any depth.
    const found = expand(exists || each.includes('/') ? each : `**/${each}`, process.cwd());
    if (!exists && found.length === 0) throw new Error(`No file matches ${each}, so there is nothing to search.`);
    return found;
  });
  const wanted = glob ? matcherFor([glob], { basename: !glob.includes('/') }) : () => true;

  const [rows, decoder] = [[] as Match[], new TextDecoder()];
  for (const file of new Set(files)) {
    const stats = wanted(file) ? ifReadable(() => statSync(file)) : undefined;
    if (!stats?.isFile()) continue;
    const bytes = stats.size > MAX_FILE_BYTES ? undefined : ifReadable(() => readFileSync(file));
    if (!bytes) console.log(`[grep skipped ${file}: it cannot be read, or is larger than 256 MB]`);
    if (!bytes || isBinary(bytes)) continue;
    const text = decoder.decode(bytes);
    for (let start = 0, line = 1; start < text.length; line++) {
      const next = text.indexOf('\n', start) + 1 || text.length + 1;
      const content = text.slice(start, text[next - 2] === '\r' ? next - 2 : next - 1);
      const at = content.search(expression);
      start = next;
      if (at < 0 || rows.push({ path: file, line, text: excerpt(content, at) }) < MAX_ROWS) continue;
      console.log(`[grep stopped at ${count(MAX_ROWS, 'row')}: narrow the pattern or the path]`);
      return listing(rows);
    }
  }
  return listing(rows);
}
