import { dirname, join, sep } from 'node:path';
import type { FSWatcher } from 'chokidar';
import { messageOf } from '../common/errors.ts';
import { KINDS, stampOf } from './entry.ts';
import type { Shelf } from './places.ts';
import { INSTRUCTION_FILES, instructionFolders } from './prompt.ts';
import type { Store } from './store.ts';

/** A run that is over by then never loads the watcher. */
const START_AFTER_MS = 1000;
const SETTLE_MS = 30;

const isWatched = ({ scope }: Shelf): boolean => scope === 'project' || scope === 'user';

/**
 * Calls `onChange` when a file that the prompt is made from is changed by anything but this store. Events only say
 * when to look: what counts is how the files differ from the last look, which also covers the time before the start.
 */
export function watchStore(store: Store, onChange: () => void, onNotice: (text: string) => void): () => Promise<void> {
  const { places, catalog, journal } = store;
  const instructions = instructionFolders(places.cwd).flatMap((folder) =>
    INSTRUCTION_FILES.map((name) => join(folder, name)),
  );
  const look = (): Map<string, string> => {
    const entries = catalog.everything(isWatched).map(({ path }) => [path, catalog.stampAt(path)] as const);
    return new Map([...entries, ...instructions.map((path) => [path, stampOf(path)] as const)]);
  };
  let seen = look();
  let watcher: FSWatcher | undefined;
  let stopped = false;
  let timer = setTimeout(() => start().catch(complain), START_AFTER_MS).unref();

  journal.onWrite = (path) => {
    if (/\.md$/i.test(path) && !path.startsWith(`${places.roots.session}${sep}`)) seen.set(path, stampOf(path));
  };

  function compare(): void {
    const [before, now] = [seen, look()];
    seen = now;
    if ([...before.keys(), ...now.keys()].some((path) => (before.get(path) ?? '') !== (now.get(path) ?? '')))
      onChange();
  }

  function lookSoon(): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(compare, SETTLE_MS).unref();
  }

  function complain(error: unknown): void {
    onNotice(`Edits to harness files may go unnoticed until the next run: ${messageOf(error)}`);
  }

  async function start(): Promise<void> {
    const { watch } = await import('chokidar');
    if (stopped) return;
    const shelves = KINDS.flatMap((kind) => places.shelves(kind)).filter(isWatched);
    const folders = shelves.map(({ folder }) => folder);
    // A shelf may not exist yet, so the folders on the way to it are watched, and nothing else in them.
    const matters = (path: string): boolean =>
      [...folders, ...instructions].some((target) => `${target}${sep}`.startsWith(join(path, sep))) ||
      folders.includes(dirname(path)) ||
      (/\.md$/i.test(path) && folders.includes(dirname(dirname(path))));
    const given = shelves.flatMap(({ origin, folder }) => (origin === 'given' ? folder : []));
    const roots = [...instructionFolders(places.cwd), places.roots.user, ...given];
    watcher = watch(roots, { ignoreInitial: true, ignorePermissionErrors: true, ignored: (path) => !matters(path) });
    watcher
      .on('all', lookSoon)
      .on('ready', lookSoon)
      .once('error', complain)
      .on('error', () => {});
  }

  return async () => {
    stopped = true;
    clearTimeout(timer);
    await watcher?.close();
  };
}
