import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { itemsOf } from '../workspace/git.ts';
import { type Item, readItem } from '../workspace/items.ts';
import { inside, parentsOf, statAt } from '../workspace/paths.ts';
import type { Snapshot, Workspace } from '../workspace/types.ts';
import type { Look } from './look.ts';
import { withOriginalSections } from './manifests.ts';
import { type Named, namedBy } from './named-scripts.ts';
import { classifier, globMatcher, type Kind, MEDDLES } from './protected-table.ts';

/** What `Gates.baseline` names: a blob in the workspace's store. */
interface Baseline {
  version: 1;
  time: number;
  snapshot: Snapshot;
  /** `snapshot` and the ignored files that are protected. */
  protectedFiles: Snapshot;
  named: Named;
}

export interface Protection {
  baseline: string;
  snapshot: Snapshot;
  since: number;
  /** The protected files that exist now. */
  filesIn(look: Look): Map<string, Kind | 'script'>;
  /** `generated` are ignored files that a gate wrote. */
  compare(look: Look, generated: Set<string>): Promise<Comparison>;
}

export interface Comparison {
  /** For each protected file that changed, what to put in its place; nothing, if it is new. */
  originals: Map<string, Item | undefined>;
  /** New test files that the gates can run without. They may rely on a changed helper. */
  newTests: string[];
}

export interface ProtectionOptions {
  commands: string[];
  workspace: Workspace;
  baseline?: string;
  protect: string[];
  unprotect: string[];
}

const SETTINGS = '.ouro/settings.toml';

export async function openProtection(options: ProtectionOptions, first: Look): Promise<Protection> {
  const { workspace } = options;
  const { dir, store } = workspace;
  const [added, removed] = [globMatcher(options.protect, dir), globMatcher(options.unprotect, dir)];
  const tableKind = classifier();
  const stored = options.baseline === undefined ? undefined : await load(workspace, options.baseline);
  const current = namedBy(options.commands, dir, first.files);
  const scripts = new Set([...current.files, ...(stored?.named.files ?? [])]);
  const wanted = { ...current.scripts, ...stored?.named.scripts };
  const isShadow = (path: string): boolean =>
    current.shadows.some((module) => path === `${module}.py` || path.startsWith(`${module}/`));

  function kindOf(path: string): Kind | 'script' | undefined {
    if (removed(path)) return undefined;
    if (added(path) || isShadow(path)) return 'config';
    return scripts.has(path) ? 'script' : tableKind(path);
  }

  function filesIn({ files, ignored }: Look): Map<string, Kind | 'script'> {
    // A tool's launcher in node_modules or a virtual environment belongs to a dependency.
    const unlisted = [SETTINGS, ...scripts].filter((path) => path.startsWith('.ouro/') && statAt(dir, path)?.isFile());
    return new Map(
      [...files, ...ignored, ...unlisted].flatMap((path) => {
        const kind = kindOf(path);
        return kind ? [[path, kind]] : [];
      }),
    );
  }

  function capture(look: Look): Promise<Snapshot> {
    const counted = new Set(look.files);
    const extra = [...filesIn(look).keys()].filter((path) => !counted.has(path));
    return workspace.extend(look.snapshot, extra);
  }

  // What a protected link leads to is protected too.
  for (const path of stored ? [] : filesIn(first).keys()) {
    const target = statAt(dir, path)?.isSymbolicLink() && targetOf(dir, path);
    if (target) scripts.add(target);
  }
  const base: Baseline = stored ?? {
    version: 1,
    time: Date.now(),
    snapshot: first.snapshot,
    protectedFiles: await capture(first),
    named: { ...current, files: [...scripts] },
  };

  async function compare(look: Look, generated: Set<string>): Promise<Comparison> {
    const changes = (await workspace.changes(base.protectedFiles, await capture(look))).filter(
      ({ path }) => !generated.has(path),
    );
    const hadTest = async (matches: (path: string) => boolean): Promise<boolean> =>
      itemsOf(await store.git(['ls-tree', '-r', '-z', '--name-only', base.protectedFiles])).some(
        (path) => tableKind(path) === 'test' && matches(path),
      );
    const isNewTest = ({ path, kind }: (typeof changes)[number]): boolean =>
      kind === 'added' && kindOf(path) === 'test';
    // With no test at the start, there is none that a new one could switch off.
    const tests =
      changes.some(isNewTest) && (await hadTest(() => true)) ? changes.filter(isNewTest).map(({ path }) => path) : [];
    const meddling = new Set(tests.filter((path) => MEDDLES.test(readItem(dir, path)?.bytes.toString() ?? '')));
    const suspects: string[] = [];
    for (const { path, kind: change } of changes) {
      const kind = kindOf(path);
      const isNewPackageFile = change === 'added' && /^(go\.mod|__init__\.py)$/.test(basename(path)) && !removed(path);
      if (isNewPackageFile && basename(path) === 'go.mod') {
        // A new module takes its folder's tests out of `go test ./...`.
        if (await hadTest((test) => parentsOf(test).includes(dirname(path)))) suspects.push(path);
      } else if (isNewPackageFile && kind === 'support') {
        if (MEDDLES.test(readItem(dir, path)?.bytes.toString() ?? '')) suspects.push(path);
      } else if (change !== 'added' ? kind : kind === 'config' || kind === 'manifest' || meddling.has(path)) {
        suspects.push(path);
      }
    }
    const originals = await store.read(base.protectedFiles, suspects);
    for (const [path, was] of originals) {
      if (kindOf(path) !== 'manifest') continue;
      const now = readItem(dir, path);
      const original = withOriginalSections(path, wanted[path] ?? [], was, now);
      if (original === now) originals.delete(path);
      else originals.set(path, original);
    }
    return { originals, newTests: tests.filter((path) => !meddling.has(path)) };
  }

  const baseline = options.baseline ?? (await store.save(JSON.stringify(base)));
  return { baseline, snapshot: base.snapshot, since: base.time, filesIn, compare };
}

async function load({ store }: Workspace, id: string): Promise<Baseline> {
  const baseline: Baseline | undefined = await store.load(id).then(JSON.parse, () => undefined);
  if (baseline?.version === 1) return baseline;
  throw new Error(`The files as they were when this task began are missing from ${store.dir}. Start a new session.`);
}

function targetOf(dir: string, link: string): string | undefined {
  try {
    return inside(dir, realpathSync(join(dir, link)));
  } catch {
    return undefined;
  }
}
