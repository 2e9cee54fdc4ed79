import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, messageOf } from '../common/errors.ts';
import { hashOf } from './entry.ts';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = fs.constants;

/**
 * Writes or, with null, removes `path` below the store's `root`. The host does this with the user's rights while a
 * sandboxed cell may be planting links, so no link is followed from `root` down, and on Linux each step goes through
 * the descriptor of the folder before it, which a later rename cannot redirect.
 */
export function putFile(root: string, path: string, text: string | null): void {
  const steps = [basename(root), ...path.split('/')];
  const file = steps.pop() as string;
  const opened: number[] = [];
  const trail: string[] = [];
  try {
    let folder = dirname(root);
    if (text !== null) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const step of steps) {
      const next = join(folder, step);
      if (!refuseLink(next)) {
        if (text === null) return;
        fs.mkdirSync(next, { recursive: true });
      }
      const descriptor = fs.openSync(next, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
      opened.push(descriptor);
      if (opened.length > 1) trail.unshift(next);
      folder = process.platform === 'linux' ? `/proc/self/fd/${descriptor}` : next;
    }
    const existing = refuseLink(join(folder, file));
    if (text === null) fs.rmSync(join(folder, file), { force: true });
    else replace(join(folder, file), text, existing?.mode);
    for (const emptied of text === null ? trail : []) if (fs.readdirSync(emptied).length === 0) fs.rmdirSync(emptied);
  } catch (error) {
    throw new Error(`Cannot write ${join(root, path)}: ${codeOf(error) ?? messageOf(error)}.`);
  } finally {
    for (const descriptor of opened) fs.closeSync(descriptor);
  }
}

function refuseLink(path: string): fs.Stats | undefined {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isSymbolicLink()) return stats;
  throw new Error(`${basename(path)} is a symbolic link, and the store is not written through links`);
}

function replace(path: string, text: string, mode: number | undefined): void {
  // Whoever finishes a killed process's change arrives at the same name, and so clears its draft away.
  const draft = join(dirname(path), `.${hashOf(basename(path) + text)}.tmp`);
  try {
    fs.rmSync(draft, { force: true });
    fs.writeFileSync(draft, text, { flag: 'wx', mode });
    fs.renameSync(draft, path);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
