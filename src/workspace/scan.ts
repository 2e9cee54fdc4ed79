import { type Dirent, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import ignore, { type Ignore } from 'ignore';
import { codeOf } from '../common/errors.ts';
import { count } from '../common/text.ts';
import { at, nameOf, parentsOf, statAt } from './paths.ts';
import { type Repository, repositoryOf } from './repository.ts';
import type { Listing } from './types.ts';

export const MAX_FILES = 200_000;

export const tooLarge = (dir: string, what: string): Error =>
  new Error(
    `${dir} holds more than ${what} that git does not ignore, too much to keep track of. ` +
      'Work in the folder of one project, or list data and build output in .gitignore and start a new session.',
  );

export interface ScanOptions {
  dir: string;
  env: NodeJS.ProcessEnv;
  repository?: Repository;
  exclude: Set<string>;
  /** Files that count whatever the rules say: those tracked, or seen before. */
  known: Iterable<string>;
  globalRules: string;
  /** The rules of the first scan. A file is ignored only if these and the present rules agree. */
  firstRules?: Record<string, string>;
}

/** One file's rules, and how to spell a path for them. */
interface Layer {
  rules: Ignore;
  spell: (path: string) => string;
}

/** Installed packages and caches: they are left out even if no rule says so. */
export function toolFolder(dir: string, path: string): 'packages' | 'venv' | 'cache' | undefined {
  const name = basename(path);
  if (name === 'node_modules') return 'packages';
  if (name === '__pycache__') return 'cache';
  if (existsSync(at(dir, path, 'pyvenv.cfg'))) return 'venv';
  return /^(\.|target$)/.test(name) && existsSync(at(dir, path, 'CACHEDIR.TAG')) ? 'cache' : undefined;
}

/** A folder's entries. One that is gone or closed to us has none. */
export function entriesOf(dir: string, folder: string): { name: string; path: string; entry: Dirent<Buffer> }[] {
  try {
    const entries = readdirSync(at(dir, folder), { withFileTypes: true, encoding: 'buffer' as BufferEncoding });
    return (entries as unknown as Dirent<Buffer>[]).map((entry) => {
      const name = nameOf(entry.name);
      return { name, path: folder ? `${folder}/${name}` : name, entry };
    });
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

/** Sorts a folder's files into those that count and those that are ignored, going into nested repositories too. */
export async function scan(options: ScanOptions): Promise<Listing & { rules: Record<string, string> }> {
  const { dir, env, repository, exclude, firstRules } = options;
  const found = { files: [] as string[], folders: [] as string[], ignored: [] as string[] };
  const rules: Record<string, string> = {};
  const [known, knownFolders] = [new Set<string>(), new Set<string>()];
  const know = (path: string): void => {
    known.add(path);
    if (!knownFolders.has(path.slice(0, path.lastIndexOf('/')))) for (const p of parentsOf(path)) knownFolders.add(p);
  };
  for (const path of options.known) know(path);

  type Layers = { first: Layer[]; present: Layer[] };
  const add = (layers: Layers, key: string, text: string, spell: Layer['spell']): Layers => {
    if (text) rules[key] = text;
    const over = (below: Layer[], lines?: string): Layer[] =>
      lines ? [{ rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(lines), spell }, ...below] : below;
    return { first: over(layers.first, firstRules?.[key]), present: over(layers.present, text) };
  };
  const addFile = (layers: Layers, file: string, spell: Layer['spell']): Layers =>
    add(layers, file, statAt(file)?.isFile() ? new TextDecoder().decode(readFileSync(at(file))) : '', spell);
  const layersOf = (repo: Repository | undefined, spell: Layer['spell']): Layers => {
    const layers = add({ first: [], present: [] }, 'global', options.globalRules, spell);
    return repo ? addFile(layers, join(repo.common, 'info/exclude'), spell) : layers;
  };
  const ignores = (layers: Layer[], path: string): boolean => {
    for (const { rules, spell } of layers) {
      const { ignored, unignored } = rules.test(spell(path));
      if (ignored || unignored) return ignored;
    }
    return false;
  };

  async function visit(folder: string, above: Layers, inIgnored: boolean): Promise<void> {
    if (found.folders.push(folder) % 500 === 0) await breathe();
    const entries = entriesOf(dir, folder);
    const spell = (path: string): string => (folder ? path.slice(folder.length + 1) : path);
    let layers = above;
    if (folder && entries.some(({ name }) => name === '.git')) {
      const nested = await repositoryOf(join(dir, folder), env);
      for (const path of nested?.tracked ?? []) know(`${folder}/${path}`);
      if (nested) layers = layersOf(nested, spell);
    }
    if (entries.some(({ name }) => name === '.gitignore'))
      layers = addFile(layers, join(dir, folder, '.gitignore'), spell);
    const isIgnored = (path: string): boolean =>
      inIgnored || (ignores(layers.present, path) && (!firstRules || ignores(layers.first, path)));
    for (const { name, path, entry } of entries) {
      if (name === '.git' || exclude.has(path)) continue;
      if (entry.isDirectory()) {
        const ignored = isIgnored(`${path}/`) || name === 'node_modules';
        if (knownFolders.has(path) || known.has(path)) await visit(path, layers, ignored);
        else if (ignored || toolFolder(dir, path)) found.ignored.push(path);
        else await visit(path, layers, false);
      } else if (entry.isFile() || entry.isSymbolicLink()) {
        (known.has(path) || !isIgnored(path) ? found.files : found.ignored).push(path);
      }
      if (found.files.length + found.folders.length > MAX_FILES) throw tooLarge(dir, count(MAX_FILES, 'file'));
    }
  }

  const prefix = repository?.prefix ?? '';
  let outer = layersOf(repository, (path) => prefix + path);
  for (const parent of repository && prefix ? ['', ...parentsOf(prefix.slice(0, -1))] : []) {
    const below = prefix.slice(parent ? parent.length + 1 : 0);
    outer = addFile(outer, join(repository?.top ?? '', parent, '.gitignore'), (path) => below + path);
  }
  await visit('', outer, false);
  return { ...found, rules };
}
