import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, messageOf } from '../common/errors.ts';
import { ifPresent, readText } from '../common/files.ts';
import {
  descriptionOf,
  type Entry,
  FOLDERS,
  isName,
  KINDS,
  keyOf,
  labelOf,
  parseEntry,
  type Ref,
  readSource,
  SKILL_FILES,
  stampOf,
} from './entry.ts';
import type { Places, Shelf, WritableScope } from './places.ts';
import type { Kind, Problem } from './types.ts';

export type Found = Entry | Problem;
export const isEntry = (found: Found): found is Entry => !('reason' in found);

/**
 * A file in the session scope that says which version of a project entry the session has replaced.
 * With no session entry beside it, the session has deleted that entry.
 */
export const MARKERS = 'replaces';

const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder).sort() : []);

/** Reads the scopes as they are on disk now. A file is parsed again only once it has changed. */
export class Catalog {
  private readonly places: Places;
  private readonly parsed = new Map<string, { stamp: string; found: Found }>();

  constructor(places: Places) {
    this.places = places;
  }

  /** The nearest of each name. One that cannot load still holds its name, so nothing is written over it. */
  nearest(kinds: readonly Kind[] = KINDS, name?: string): Found[] {
    const replaced = new Set(this.replaced().map(keyOf));
    const nearest = new Map<string, Found>();
    for (const kind of kinds) {
      for (const shelf of this.places.shelves(kind)) {
        const replaceable = shelf.scope === 'project' && shelf.origin === 'store';
        for (const found of this.scan(kind, shelf, name)) {
          const key = keyOf(found);
          if (!nearest.has(key) && !(replaceable && replaced.has(key))) nearest.set(key, found);
        }
      }
    }
    return [...nearest.values()];
  }

  /** The entry in one scope's own folder, whether or not a nearer one hides it. */
  stored(scope: WritableScope, ref: Ref): Entry | undefined {
    const root = this.places.roots[scope];
    if (!root) return undefined;
    const shelf: Shelf = { scope, folder: join(root, FOLDERS[ref.kind]), origin: 'store' };
    return loaded(this.scan(ref.kind, shelf, ref.name).find(({ name }) => name === ref.name));
  }

  /** Everything on the shelves that `pick` chooses, hidden or not. */
  everything(pick: (shelf: Shelf) => boolean = () => true): Found[] {
    return KINDS.flatMap((kind) =>
      this.places
        .shelves(kind)
        .filter(pick)
        .flatMap((shelf) => this.scan(kind, shelf)),
    );
  }

  /** How a file looked when it was last scanned. */
  stampAt(path: string): string {
    return this.parsed.get(path)?.stamp ?? '';
  }

  replaced(): Ref[] {
    const root = this.places.roots.session;
    return (root ? namesIn(join(root, MARKERS)) : []).flatMap((file) => {
      const kind = KINDS.find((kind) => file.startsWith(`${kind}.`));
      const name = file.slice(file.indexOf('.') + 1);
      return kind && isName(name) ? [{ kind, name }] : [];
    });
  }

  marker(ref: Ref): string | undefined {
    const root = this.places.roots.session;
    return root && ifPresent(() => readText(join(root, MARKERS, keyOf(ref))));
  }

  /** `only` is matched in any letter case, as some file systems do. */
  private scan(kind: Kind, { scope, folder, origin }: Shelf, only?: string): Found[] {
    const wanted = (name: string): boolean => only === undefined || name.toLowerCase() === only.toLowerCase();
    const problem = (name: string, path: string, error: unknown): Problem[] =>
      wanted(name) ? [{ kind, name, scope, path, reason: messageOf(error) }] : [];
    const skillIn = (skill: string): Found[] => {
      const name = basename(skill);
      try {
        const file = readdirSync(skill).findLast((file) => file.toLowerCase() === SKILL_FILES.document.toLowerCase());
        return file ? [this.load({ kind, name, scope, path: join(skill, file) })] : [];
      } catch (error) {
        if (codeOf(error) === 'ENOTDIR') return [];
        return problem(name, skill, codeOf(error) === 'ENOENT' ? 'the folder that it names does not exist' : error);
      }
    };
    try {
      const itself = origin === 'given' ? skillIn(folder) : [];
      if (itself.length > 0) return itself.filter(({ name }) => wanted(name));
      return (ifPresent(() => namesIn(folder)) ?? []).flatMap((file) => {
        if (file.startsWith('.')) return [];
        if (kind === 'skill') return wanted(file) ? skillIn(join(folder, file)) : [];
        const name = file.slice(0, -'.md'.length);
        return /\.md$/i.test(file) && wanted(name) ? [this.load({ kind, name, scope, path: `${folder}/${file}` })] : [];
      });
    } catch (error) {
      return problem(`${basename(dirname(folder))}/${basename(folder)}`, folder, error);
    }
  }

  private load(where: Omit<Problem, 'reason'>): Found {
    const stamp = stampOf(where.path);
    const known = this.parsed.get(where.path);
    if (known?.stamp === stamp && known.found.scope === where.scope) return known.found;
    let found: Found;
    try {
      if (!isName(where.name)) throw new Error('its name must be 1 to 100 letters, digits, "_" and "-"');
      const entry = parseEntry(where, readSource(where.path) ?? '');
      if (!entry.body && !descriptionOf(entry)) throw new Error('it is empty');
      found = entry;
    } catch (error) {
      found = { ...where, reason: codeOf(error) === 'ENOENT' ? 'the file that it links to is gone' : messageOf(error) };
    }
    this.parsed.set(where.path, { stamp, found });
    return found;
  }
}

/** Throws for an entry that is there and cannot load. */
export function loaded(found: Found | undefined): Entry | undefined {
  if (!found || isEntry(found)) return found;
  throw new Error(`The ${labelOf(found)} (${found.path}) is not loaded, and is left as it is: ${found.reason}.`);
}
