import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ifPresent, readText, writeAtomic } from '../common/files.ts';
import { type Git, itemsOf, lineOf } from './git.ts';
import { inTurn } from './in-turn.ts';
import { writeItems } from './items.ts';
import { at, inside, statAt } from './paths.ts';
import { globalIgnores, type Repository, repositoryOf } from './repository.ts';
import { scan, tooLarge } from './scan.ts';
import { Store } from './store.ts';
import type { Listing, Snapshot, Workspace } from './types.ts';

const MAX_NEW_BYTES = 2 ** 30;

export interface WorkspaceOptions {
  /** A private folder that persists across a resume. */
  store: string;
  env: NodeJS.ProcessEnv;
  /** Files and folders that are no part of the project, though they may lie in it. `.ouro` is always one. */
  exclude?: string[];
  /** Keeps the objects in another workspace's store, so that their snapshots can be compared. */
  objects?: Store;
}

/** Takes a first snapshot, so a folder that is too large is refused here. */
export async function openWorkspace(folder: string, options: WorkspaceOptions): Promise<Workspace> {
  const { env } = options;
  const dir = fs.realpathSync(folder);
  const state = resolve(options.store);
  fs.mkdirSync(state, { recursive: true, mode: 0o700 });
  const store = options.objects ?? new Store(state, env);
  const [index, rulesFile] = [join(state, 'index'), join(state, 'ignores.json')];
  const outside = [state, '.ouro', ...(options.exclude ?? [])];
  const exclude = new Set(outside.flatMap((path) => inside(dir, realPath(resolve(dir, path))) || []).concat('.ouro'));
  const [repository, globalRules] = await Promise.all([repositoryOf(dir, env), globalIgnores(env)]);
  let firstRules: Record<string, string> | undefined = ifPresent(() => JSON.parse(readText(rulesFile)).rules);
  let indexed: string[] = [];

  const exclusive = inTurn();

  async function list(): Promise<Listing> {
    const tracked = repository?.tracked ?? [];
    const known = [...indexed, ...tracked];
    const { rules, ...listing } = await scan({ dir, env, repository, exclude, known, globalRules, firstRules });
    const seen = new Set(known);
    let bytes = 0;
    listing.files = listing.files.filter((path) => {
      if (seen.has(path)) return true;
      const stat = statAt(dir, path);
      bytes += stat?.size ?? 0;
      if (bytes > MAX_NEW_BYTES) throw tooLarge(dir, '1 GB of untracked files');
      return stat?.isSymbolicLink() || isReadable(at(dir, path));
    });
    if (!firstRules) writeAtomic(rulesFile, JSON.stringify({ version: 1, rules }));
    firstRules ??= rules;
    return listing;
  }

  function record(files: string[], from?: string, prepare?: (git: Git) => Promise<void>): Promise<Snapshot> {
    return store.withIndex(dir, from, async (git, draft) => {
      await prepare?.(git);
      const present = new Set(files);
      await forget(
        git,
        indexed.filter((path) => !present.has(path)),
      );
      const snapshot = await add(git, files);
      ifPresent(() => fs.renameSync(draft, index));
      indexed = files;
      return snapshot;
    });
  }

  // A damaged index, or a file that vanished while git read it, is mended by starting afresh.
  const survey: Workspace['survey'] = () =>
    exclusive(async () => {
      const listing = await list();
      return { ...listing, snapshot: await record(listing.files, index).catch(() => record(listing.files)) };
    });

  if (fs.existsSync(index)) {
    indexed = await store.withIndex(dir, index, (git) => git(['ls-files', '-z'])).then(itemsOf, () => []);
  } else {
    const { files } = await list();
    if (repository?.sha1 && !options.objects) store.shareObjects(repository);
    if (repository?.sha1 && !repository.prefix) {
      await record(files, repository.index, (git) => forgetUnsound(git, repository, files)).catch(() => record(files));
    } else await record(files);
  }

  return {
    dir,
    env,
    store,
    repository,
    exclude,
    survey,
    exclusive,
    snapshot: async () => (await survey()).snapshot,
    extend: (snapshot, paths) =>
      paths.length === 0
        ? Promise.resolve(snapshot)
        : store.withIndex(dir, undefined, (git) => git(['read-tree', snapshot]).then(() => add(git, paths))),
    changes: (from, to) => store.changes(from, to),
    diff: (from, to) => store.diff(from, to, repository?.prefix),
    restore: (snapshot, paths) =>
      exclusive(async () => {
        const stray = paths.find((path) => inside(dir, resolve(dir, path)) !== path);
        if (stray !== undefined) throw new Error(`Cannot restore ${stray}: give a path relative to ${dir} and in it.`);
        writeItems(dir, await store.read(snapshot, paths));
      }),
  };
}

async function add(git: Git, paths: string[]): Promise<Snapshot> {
  await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input: paths });
  return lineOf(await git(['write-tree']));
}

async function forget(git: Git, paths: string[]): Promise<void> {
  if (paths.length > 0) await git(['update-index', '--force-remove', '-z', '--stdin'], { input: paths });
}

/**
 * The user's index spares us reading every file, but only for entries whose blob is the file's very bytes:
 * not those that git was told to skip, that pass through a filter, or whose size changed with their line ends.
 */
async function forgetUnsound(git: Git, repository: Repository, files: string[]): Promise<void> {
  const [rows, unfiltered] = await Promise.all([
    git(['ls-files', '-z', '-v', '--stage']).then(itemsOf),
    repository.git(['ls-files', '-z', ':(attr:!filter !working-tree-encoding)']).then(itemsOf),
  ]);
  const ids = Buffer.from(rows.map((row) => `${row.slice(9, 49)}\n`).join(''));
  const sizes = lineOf(await git(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input: ids })).split('\n');
  const [plain, present] = [new Set(unfiltered), new Set(files)];
  const unsound = rows.flatMap((row, i) => {
    const path = row.slice(52);
    const usable = row.startsWith('H') && plain.has(path) && present.has(path);
    return usable && statAt(repository.top, path)?.size === Number(sizes[i]) ? [] : path;
  });
  await forget(git, unsound);
}

/** Resolves links in a path whose end may not exist yet. */
const realPath = (path: string): string =>
  ifPresent(() => fs.realpathSync(path)) ?? join(realPath(dirname(path)), basename(path));

function isReadable(path: Buffer): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
