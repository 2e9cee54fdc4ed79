import { closeSync, ftruncateSync, mkdirSync, openSync, realpathSync, rmSync, statSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../../../common/errors.ts';
import { ifPresent } from '../../../common/files.ts';
import { clip } from '../../../common/text.ts';
import { currentCell } from '../../host.ts';
import { isBinary, load } from './load.ts';

const STALE_LOCK_MS = 10_000;
const CONTEXT_LINES = 3;
const RECORD = { edits: 100, bytes: 16_000 };
const LF = 10;

/**
 * The lock is an empty folder beside the file, which git does not see. Kernels in sandboxes share
 * neither a temporary folder nor process ids, so only its age can tell that its holder died.
 */
function lock(path: string): () => void {
  const stats = ifPresent(() => statSync(path));
  if (!stats?.isFile()) return () => {};
  const folder = join(dirname(realpathSync(path)), `.ouro-lock-${stats.ino}`);
  const release = (): void => rmSync(folder, { recursive: true, force: true });
  for (const pause = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(pause, 0, 0, 1 + Math.random() * 4)) {
    try {
      mkdirSync(folder);
      return release;
    } catch (error) {
      // The file itself may be writable in a folder that is not.
      if (codeOf(error) !== 'EEXIST') return () => {};
    }
    const since = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - since) > STALE_LOCK_MS) release();
  }
}

/** In place, so that links, owner and mode stay. The file grows first: a full disk then stops it with nothing lost. */
function overwrite(path: string, before: Buffer | undefined, after: Buffer): void {
  const fd = openSync(path, before ? 'r+' : 'w');
  const shared = Math.min(before?.length ?? 0, after.length);
  const put = (from: number, to: number): void => {
    for (let at = from; at < to; ) at += writeSync(fd, after, at, to - at, at);
  };
  let length = before?.length ?? 0;
  try {
    put(shared, after.length);
    put(0, shared);
    length = after.length;
  } finally {
    try {
      ftruncateSync(fd, length);
    } finally {
      closeSync(fd);
    }
  }
}

/** How many items two sequences share at their starts and, beyond those, at their ends. */
export function sharedEnds(a: ArrayLike<unknown>, b: ArrayLike<unknown>): [head: number, tail: number] {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/** The number of the line that holds `offset`, from 1. */
export function lineAt(text: Buffer | string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

function record(path: string, before: Buffer | undefined, after: Buffer): void {
  const { edits } = currentCell();
  if (edits.length >= RECORD.edits || isBinary(after) || (before && isBinary(before))) return;
  const [head, tail] = sharedEnds(before ?? [], after);
  let start = head + 1;
  for (let n = 0; n <= CONTEXT_LINES; n++) start = start > 1 ? after.lastIndexOf(LF, start - 2) + 1 : 0;
  let end = after.length - tail;
  for (let n = 0; n <= CONTEXT_LINES; n++) end = after.indexOf(LF, end) + 1 || after.length;
  const excerpt = (bytes: Buffer): string =>
    clip(bytes.toString('utf8', start, bytes.length - (after.length - end)), RECORD.bytes);
  // A slice of a string keeps the whole alive, so the excerpts are copied.
  edits.push(
    structuredClone({
      path,
      line: lineAt(after, start),
      before: before ? excerpt(before) : null,
      after: excerpt(after),
    }),
  );
}

/** Replaces a file's bytes, while no other agent's `write` or `edit` can. `before` is undefined for a new file. */
export function changeFile(path: string, change: (before: Buffer | undefined) => Buffer): void {
  const release = lock(path);
  try {
    const before = ifPresent(() => load(path));
    const after = change(before);
    if (before?.equals(after)) return;
    if (!before) mkdirSync(dirname(path), { recursive: true });
    overwrite(path, before, after);
    record(path, before, after);
  } finally {
    release();
  }
}
