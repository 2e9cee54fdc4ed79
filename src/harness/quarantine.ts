import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, readText, writeAtomic } from '../common/files.ts';
import { tryLock } from '../common/lock.ts';
import { type Catalog, type Found, isEntry } from './catalog.ts';
import { digestOf, type Entry, hashOf, partsOf } from './entry.ts';
import type { Journal } from './journal.ts';
import type { Places } from './places.ts';
import type { Problem } from './types.ts';

interface Baseline {
  version: 1;
  /** The journal's last change when the run began. */
  change: number;
  /** The fingerprints of the project's entries then. */
  entries: string[];
}

export interface Withheld extends Problem {
  fingerprint: string;
}

function fingerprintOf(entry: Entry): string {
  try {
    return hashOf(`${entry.path} ${digestOf(partsOf(entry))}`);
  } catch {
    return hashOf(`${entry.path} ${entry.source}`);
  }
}

/**
 * Under a gate, a cell can write an entry's file without asking the harness, and that looks just like a person's edit.
 * So when the run does not pass, such a file stays where it is, and that version is not loaded until a person accepts it.
 */
export class Quarantine {
  private readonly catalog: Catalog;
  private readonly journal: Journal;
  private readonly runs: string;
  private readonly withheld: string;

  constructor({ state }: Places, catalog: Catalog, journal: Journal) {
    this.catalog = catalog;
    this.journal = journal;
    this.runs = join(state, 'gated');
    this.withheld = join(state, 'withheld');
  }

  /** Notes the project's entries on disk, where the note outlives a kill. The function given ends the run. */
  begin(): (passed: boolean) => void {
    const run = join(this.runs, randomUUID());
    const lock = tryLock(join(run, 'lock'));
    const entries = this.projectEntries().map(fingerprintOf);
    const baseline: Baseline = { version: 1, change: this.journal.lastId(), entries };
    writeAtomic(join(run, 'baseline.json'), JSON.stringify(baseline));
    return (passed) => {
      try {
        this.end(run, passed);
      } finally {
        if ('release' in lock) lock.release();
      }
    };
  }

  /** Ends the runs whose process has died. */
  sweep(): void {
    for (const name of existsSync(this.runs) ? readdirSync(this.runs) : []) {
      const run = join(this.runs, name);
      if (existsSync(join(run, 'baseline.json')) && 'release' in tryLock(join(run, 'lock'))) this.end(run, false);
    }
  }

  screen(all: Found[]): Found[] {
    const withheld = new Set(existsSync(this.withheld) ? readdirSync(this.withheld) : []);
    if (withheld.size === 0) return all;
    return all.map((found): Found | Withheld => {
      const fingerprint = isEntry(found) && found.scope === 'project' && fingerprintOf(found);
      if (!fingerprint || !withheld.has(fingerprint)) return found;
      const { kind, name, scope, path } = found;
      const reason = `it was written during a gated run that did not pass; if a person wants it, "ouro harness promote ${name}" accepts it`;
      return { kind, name, scope, path, reason, fingerprint };
    });
  }

  accept({ fingerprint }: Withheld): void {
    rmSync(join(this.withheld, fingerprint), { force: true });
  }

  private projectEntries(): Entry[] {
    return this.catalog.everything(({ scope, origin }) => scope === 'project' && origin !== 'given').filter(isEntry);
  }

  private end(run: string, passed: boolean): void {
    const saved = passed ? undefined : ifPresent(() => readText(join(run, 'baseline.json')));
    if (saved) {
      const { change, entries }: Baseline = JSON.parse(saved);
      const known = new Set(entries);
      // What another run saved through its harness is in the journal, and has nothing to do with this one.
      const journaled = new Set<string>();
      for (const record of this.journal.records(change)) {
        for (const file of record.files.filter((file) => this.journal.current(record, file) === file.after)) {
          journaled.add(join(this.journal.rootOf(record, file), file.path));
        }
      }
      for (const entry of this.projectEntries()) {
        const fingerprint = fingerprintOf(entry);
        if (!known.has(fingerprint) && !journaled.has(entry.path))
          writeAtomic(join(this.withheld, fingerprint), entry.path);
      }
    }
    rmSync(run, { recursive: true, force: true });
  }
}
