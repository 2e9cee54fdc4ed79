import * as fs from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ifPresent, readText, writeAtomic } from '../common/files.ts';
import { borrowIgnored, borrowSurroundings, relocateEnv } from './borrow.ts';
import { gitOn, lineOf } from './git.ts';
import { inTurn } from './in-turn.ts';
import { mergeInto } from './merge.ts';
import { parentsOf } from './paths.ts';
import type { Snapshot, Workspace, Worktree } from './types.ts';
import { openWorkspace } from './workspace.ts';

interface State {
  version: 1;
  /** What the original already has: the files at the start, or at the last merge. */
  base: Snapshot;
  /** The files while the copy is not on disk. */
  saved?: Snapshot;
}

/** A copy of `original` below `folder`. It is a repository of its own, so the user's has no trace of it. */
export async function openWorktree(original: Workspace, folder: string): Promise<Worktree> {
  const { store, env, repository } = original;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const home = fs.realpathSync(folder);
  const [files, tracking, stateFile] = [join(home, 'files'), join(home, 'tracking'), join(home, 'worktree.json')];
  const top = repository?.top ?? original.dir;
  const dir = join(files, basename(top), repository?.prefix ?? '', '.').replace(/\/$/, '');
  const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });

  const stored: State | undefined = ifPresent(() => JSON.parse(readText(stateFile)));
  let state: State;
  const save = (next: Omit<State, 'version'>): State => {
    writeAtomic(stateFile, JSON.stringify({ version: 1, ...next }));
    return { version: 1, ...next };
  };
  if (stored && !stored.saved && fs.existsSync(dir)) state = stored;
  else {
    const { snapshot, ignored } = await original.survey();
    // With nothing left to merge, the copy starts again from the original's present files.
    const { base, saved } =
      stored?.saved && stored.saved !== stored.base ? stored : { base: snapshot, saved: snapshot };
    await Promise.all([remove(files), remove(tracking)]);
    fs.mkdirSync(dir, { recursive: true });
    await makeRepository(original, dir, base, ignored);
    await store.withIndex(dir, undefined, async (git, index) => {
      await git(['read-tree', '--reset', '-u', saved ?? base]);
      fs.mkdirSync(tracking);
      fs.cpSync(index, join(tracking, 'index'), { preserveTimestamps: true });
    });
    borrowIgnored(original.dir, dir, ignored, original.exclude);
    borrowSurroundings(original.dir, dir, top);
    state = save({ base });
  }
  const workspace = await openWorkspace(dir, { store: tracking, env, objects: store });
  const present = async (): Promise<Snapshot> => state.saved ?? (await workspace.snapshot());
  await present();

  const exclusive = inTurn();

  return {
    workspace,
    borrowed: [top, files, join(store.dir, 'objects'), ...(repository ? [repository.common] : [])],
    envFor: (given) => relocateEnv(given, original.dir, dir),
    diff: () => exclusive(async () => original.diff(state.base, await present())),
    merge: () =>
      exclusive(async () => {
        const snapshot = await present();
        const changes = await mergeInto(original, state.base, snapshot);
        state = save({ ...state, base: snapshot });
        return changes;
      }),
    close: () =>
      exclusive(async () => {
        state = save({ ...state, saved: await present() });
        await Promise.all([remove(files), remove(tracking)]);
      }),
  };
}

/** HEAD holds `snapshot`, on top of the user's history, so `git diff` in the copy shows the work done there. */
async function makeRepository(original: Workspace, dir: string, snapshot: Snapshot, ignored: string[]): Promise<void> {
  const { store, env, repository } = original;
  const gitDir = join(dir, '.git');
  const git = gitOn(gitDir, env);
  const history = repository?.sha1 ? repository : undefined;
  const write = (path: string, ...lines: string[]): void => writeAtomic(join(gitDir, path), `${lines.join('\n')}\n`);
  const theirs = (...path: string[]): string => ifPresent(() => readText(join(...path))) ?? '';

  fs.mkdirSync(join(gitDir, 'refs'), { recursive: true });
  write('HEAD', 'ref: refs/heads/copy');
  write('config', '[core]', 'repositoryFormatVersion = 0', '[user]', 'name = ouro', 'email = ouro@localhost');
  write('info/attributes', theirs(store.dir, 'info/attributes'));
  write('objects/info/alternates', join(store.dir, 'objects'), history ? join(history.common, 'objects') : '');
  const above = repository?.prefix ? ['', ...parentsOf(repository.prefix.slice(0, -1))] : [];
  write(
    'info/exclude',
    repository ? theirs(repository.common, 'info/exclude') : '',
    ...above.map((parent) => theirs(repository?.top ?? '', parent, '.gitignore')),
    ...ignored.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`),
  );
  const shallow = history && theirs(history.common, 'shallow').trim();
  if (shallow) write('shallow', shallow);

  const [head, tree] = await (history?.git(['rev-parse', 'HEAD', 'HEAD^{tree}']) ?? Promise.reject()).then(
    (output) => lineOf(output).split('\n'),
    () => [],
  );
  const commit = ['commit-tree', snapshot, ...(head ? ['-p', head] : []), '-m', 'The files when this copy was made'];
  write('refs/heads/copy', head && tree === snapshot ? head : lineOf(await git(commit)));
  await git(['read-tree', 'HEAD']);
}
