// The saved variables on disk. A cell's changes are one appended line; a large value has a file of its own.
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Deserializer, Serializer } from 'node:v8';
import { writeAtomic } from '../../common/files.ts';
import { type Change, JOURNAL_VERSION, journalPath, readJournal } from '../../kernel/protocol.ts';
import type { Packed } from './format.ts';

const LARGEST_INLINE = 32_768;
const SLACK_BYTES = 1_000_000;

export class Journal {
  /** The latest change to each variable, as on disk. */
  readonly latest: Map<string, Change>;
  readonly #folder: string;
  /** Bytes that may be appended before the journal is written afresh, as it is first of all. */
  #room = -1;

  constructor(folder: string) {
    this.#folder = folder;
    this.latest = readJournal(folder);
  }

  encode({ values, standIns, shapes }: Packed): Change {
    // Unlike v8.serialize, this keeps views of one buffer together.
    const serializer = new Serializer();
    serializer.writeHeader();
    serializer.writeValue({ values, standIns, shapes });
    const bytes = serializer.releaseBuffer();
    const names = [...values.keys()];
    if (bytes.length <= LARGEST_INLINE) return { names, state: 'saved', base64: bytes.toString('base64') };
    const file = `value-${Math.random().toString(36).slice(2)}.v8`;
    writeFileSync(join(this.#folder, file), bytes, { mode: 0o600 });
    return { names, state: 'saved', file };
  }

  decode(change: Extract<Change, { state: 'saved' }>): Packed {
    const bytes =
      'file' in change ? readFileSync(join(this.#folder, basename(change.file))) : Buffer.from(change.base64, 'base64');
    const deserializer = new Deserializer(bytes);
    deserializer.readHeader();
    return deserializer.readValue();
  }

  record(given: Change[]): void {
    const changes = given.filter((change) => !this.#isKnown(change));
    if (!changes.length) return;
    let filesChanged = false;
    for (const change of changes) {
      for (const name of change.names) {
        filesChanged ||= 'file' in (this.latest.get(name) ?? {});
        if (change.state === 'deleted') this.latest.delete(name);
        else this.latest.set(name, change);
      }
    }
    const line = `${JSON.stringify(changes)}\n`;
    const room = this.#room - line.length;
    // If the write fails, the next one starts afresh.
    this.#room = -1;
    if (room < 0) this.#rewrite();
    else {
      appendFileSync(journalPath(this.#folder), line);
      this.#room = room;
    }
    if (filesChanged || room < 0) this.#removeUnusedFiles();
  }

  /** For when a write has failed: no variables are better than old ones that pass for new. */
  discard(): void {
    try {
      rmSync(journalPath(this.#folder));
    } catch {
      // There is none, or the folder is beyond help.
    }
  }

  #isKnown(change: Change): boolean {
    const text = (item?: Change): unknown => item && ('base64' in item ? item.base64 : 'why' in item ? item.why : item);
    return this.#room >= 0 && change.names.every((name) => text(this.latest.get(name)) === text(change));
  }

  #rewrite(): void {
    const lines = [...new Set(this.latest.values())].map((change) => [
      { ...change, names: change.names.filter((name) => this.latest.get(name) === change) },
    ]);
    const text = [{ version: JOURNAL_VERSION }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join('');
    writeAtomic(journalPath(this.#folder), text, 0o600);
    this.#room = text.length + SLACK_BYTES;
  }

  #removeUnusedFiles(): void {
    const used = new Set([...this.latest.values()].map((change) => 'file' in change && change.file));
    for (const file of readdirSync(this.#folder)) {
      if (/^value-\w+\.v8$/.test(file) && !used.has(file)) rmSync(join(this.#folder, file), { force: true });
    }
  }
}
