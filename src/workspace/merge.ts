import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Item, LINK, readItem, sameItem, writeItems } from './items.ts';
import { listed } from './paths.ts';
import type { Store } from './store.ts';
import type { FileChange, Snapshot, Workspace } from './types.ts';

/** Applies what changed from `base` to `theirs` to a workspace's present files. Doing it twice does no harm. */
export function mergeInto(workspace: Workspace, base: Snapshot, theirs: Snapshot): Promise<FileChange[]> {
  const { dir, store } = workspace;
  return workspace.exclusive(async () => {
    const changes = await store.changes(base, theirs);
    const paths = changes.map(({ path }) => path);
    const [before, after] = await Promise.all([store.read(base, paths), store.read(theirs, paths)]);
    const ours = new Map(paths.map((path) => [path, readItem(dir, path)]));
    const merged = new Map<string, Item | undefined>();
    for (const path of paths) {
      const result = await mergeItem(store, before.get(path), ours.get(path), after.get(path));
      if (result !== 'conflict') merged.set(path, result);
    }
    // Whoever wrote a file while git was merging would lose that edit.
    const conflicts = paths.filter((path) => !merged.has(path) || !sameItem(ours.get(path), readItem(dir, path)));
    if (conflicts.length > 0) {
      throw new Error(
        `Merge conflict in ${listed(conflicts)}: both sides changed the same part. Nothing was merged and both ` +
          'versions are intact. Read diff() and apply it yourself, or make the two sides agree and merge() again.',
      );
    }
    writeItems(dir, merged);
    return changes;
  });
}

async function mergeItem(
  store: Store,
  base?: Item,
  ours?: Item,
  theirs?: Item,
): Promise<Item | undefined | 'conflict'> {
  if (sameItem(ours, base) || sameItem(ours, theirs)) return theirs;
  if (!base || !ours || !theirs || [base, ours, theirs].some(({ mode }) => mode === LINK)) return 'conflict';
  const cwd = mkdtempSync(join(store.dir, 'merge-'));
  try {
    for (const [name, { bytes }] of Object.entries({ base, ours, theirs })) writeFileSync(join(cwd, name), bytes);
    const bytes = await store.git(['merge-file', '--stdout', 'ours', 'base', 'theirs'], { cwd }).catch(() => undefined);
    return bytes ? { mode: ours.mode === base.mode ? theirs.mode : ours.mode, bytes } : 'conflict';
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
