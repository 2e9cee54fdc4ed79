import { basename, dirname } from 'node:path';
import { Catalog, type Found, isEntry, loaded, MARKERS } from './catalog.ts';
import { type Edit, verbOf } from './edits.ts';
import {
  digestOf,
  type Entry,
  FOLDERS,
  KINDS,
  keyOf,
  labelOf,
  type Parts,
  partsOf,
  type Ref,
  SKILL_FILES,
} from './entry.ts';
import { type FileChange, Journal, type JournalRecord, type Proposal } from './journal.ts';
import type { Places, WritableScope } from './places.ts';
import { Quarantine } from './quarantine.ts';
import { companionsIn, linkCompanions } from './skills.ts';
import type { Kind } from './types.ts';

export type Note = Pick<Proposal, 'author' | 'reason' | 'evidence'>;
export interface Move extends Ref {
  from: 'session' | 'project';
}

const storedParts = (entry: Entry | undefined): Parts | undefined => entry && partsOf(entry);

/** Turns edits of entries into changes of files. */
export class Store {
  readonly places: Places;
  readonly catalog: Catalog;
  readonly journal: Journal;
  readonly quarantine: Quarantine;

  constructor(places: Places, onNotice: (text: string) => void) {
    this.places = places;
    this.catalog = new Catalog(places);
    this.journal = new Journal(places, onNotice);
    this.quarantine = new Quarantine(places, this.catalog, this.journal);
  }

  /** What an agent sees. */
  visible(kinds: readonly Kind[] = KINDS, name?: string): Found[] {
    this.journal.recover();
    return this.quarantine.screen(this.catalog.nearest(kinds, name));
  }

  /** The entries that the session scope holds or has deleted. */
  inSession(): Ref[] {
    const refs = [
      ...this.catalog.everything(({ scope }) => scope === 'session').filter(isEntry),
      ...this.catalog.replaced(),
    ];
    return [...new Map(refs.map(({ kind, name }) => [keyOf({ kind, name }), { kind, name }])).values()];
  }

  isInSession(ref: Ref): boolean {
    return this.catalog.marker(ref) !== undefined || this.catalog.stored('session', ref) !== undefined;
  }

  /** Saves all the edits or none. `scopeFor` is asked under the lock. */
  async save(edits: Edit[], note: Note, scopeFor: (ref: Ref) => 'session' | 'project'): Promise<JournalRecord> {
    const record = await this.commit(note, () => {
      const targets = edits.map((edit) => ({ edit, scope: scopeFor(edit) }));
      const words = targets.map(
        ({ edit, scope }) => `${verbOf(edit)} ${labelOf(edit)}${scope === 'session' ? ' (session)' : ''}`,
      );
      return { summary: words.join(', '), files: targets.flatMap(({ edit, scope }) => this.filesFor(edit, scope)) };
    });
    for (const edit of edits) {
      const copy = edit.folder && this.catalog.stored('session', edit);
      if (copy) linkCompanions(edit.folder, dirname(copy.path));
    }
    return record;
  }

  /** Moves all the entries to a wider scope, or none. */
  move(moves: Move[], to: 'project' | 'user', note: Note, force = false): Promise<JournalRecord> {
    return this.commit(note, () => ({
      summary: `promote ${moves.map(labelOf).join(', ')} to the ${to} scope`,
      files: moves.flatMap((move) => {
        const entry = this.catalog.stored(move.from, move);
        const replaced = move.from === 'session' ? this.catalog.marker(move) : undefined;
        const there = digestOf(storedParts(this.catalog.stored(to, move)));
        const expected = [digestOf(storedParts(entry)), (to === 'project' && replaced) || ''];
        if (!force && !expected.includes(there)) {
          throw new Error(
            `The ${to} scope has another version of the ${labelOf(move)}. "ouro harness promote --force" replaces it.`,
          );
        }
        if (to === 'user' && !entry)
          throw new Error(`The ${labelOf(move)} was deleted in the session, and is not the user's.`);
        if (to === 'user' && entry?.kind === 'skill') this.refuseCompanions(entry, dirname(entry.path));
        return [
          ...this.put(to, move, storedParts(entry)),
          ...this.put(move.from, move, undefined),
          ...this.mark(move, replaced, undefined),
        ];
      }),
    }));
  }

  private commit(note: Note, plan: () => Pick<Proposal, 'summary' | 'files'>): Promise<JournalRecord> {
    return this.journal.commit(() => {
      const { summary, files } = plan();
      const session = files.some(({ scope }) => scope === 'session') ? this.places.roots.session : undefined;
      return { ...note, summary, session, files };
    });
  }

  private filesFor(edit: Edit, scope: 'session' | 'project'): FileChange[] {
    const namesakes = this.visible([edit.kind], edit.name);
    const current = loaded(namesakes.find(({ name }) => name === edit.name) ?? namesakes[0]);
    if (digestOf(storedParts(current)) !== digestOf(edit.before)) {
      throw new Error(`The ${labelOf(edit)} was changed by someone else meanwhile. Read it, and try again.`);
    }
    const inProject = current?.scope === 'project' && this.catalog.stored('project', edit);
    if (current && current.scope !== 'session' && !inProject) {
      if (!edit.after) throw new Error(`The ${labelOf(edit)} is not the store's to delete: it is ${current.path}.`);
      this.refuseCompanions(edit, edit.folder);
    }
    const marker = scope === 'session' && inProject ? this.mark(edit, undefined, digestOf(edit.before)) : [];
    return [...marker, ...this.put(scope, edit, edit.after)];
  }

  private refuseCompanions(ref: Ref, folder: string | undefined): void {
    const [companion] = companionsIn(folder);
    if (!companion) return;
    throw new Error(
      `The ${labelOf(ref)} has more files, such as ${companion}, that a copy would lack. Edit or move ${folder} itself.`,
    );
  }

  private mark(ref: Ref, before: string | undefined, after: string | undefined): FileChange[] {
    const path = `${MARKERS}/${keyOf(ref)}`;
    return before === after ? [] : [{ scope: 'session', path, before: before ?? null, after: after ?? null }];
  }

  /** The file changes that make a scope's entry into `parts`. */
  private put(scope: WritableScope, ref: Ref, parts: Parts | undefined): FileChange[] {
    if (!this.places.roots[scope]) throw new Error(`There is no ${scope} scope here to write to.`);
    const existing = this.catalog.stored(scope, ref);
    const old = storedParts(existing);
    const folder = ref.kind === 'skill' ? `${FOLDERS.skill}/${ref.name}` : FOLDERS[ref.kind];
    const newFile = ref.kind === 'skill' ? SKILL_FILES.document : `${ref.name}.md`;
    const change = (file: string, before?: string, after?: string): FileChange[] =>
      before === after ? [] : [{ scope, path: `${folder}/${file}`, before: before ?? null, after: after ?? null }];
    const files = [
      ...change(SKILL_FILES.code, old?.code, parts?.code),
      ...change(SKILL_FILES.test, old?.test, parts?.test),
      ...change(existing ? basename(existing.path) : newFile, old?.document, parts?.document),
    ];
    // The Markdown file comes last and goes first, so that no reader meets a skill without its code.
    return parts ? files : files.reverse();
  }
}
