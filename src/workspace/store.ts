import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent, writeAtomic } from '../common/files.ts';
import { type Git, gitOn, itemsOf, lineOf } from './git.ts';
import type { Item } from './items.ts';
import type { Repository } from './repository.ts';
import type { FileChange, Snapshot } from './types.ts';

const CONFIG = `[core]
repositoryFormatVersion = 0
looseCompression = 1
protectNTFS = false
quotePath = true
`;
/** These outrank every .gitattributes, so a file is stored as the bytes that it has. */
const ATTRIBUTES = '* -text -crlf -filter -ident !eol !working-tree-encoding !diff\n';

/** A private git object store. Objects never change, so it needs no lock. */
export class Store {
  readonly dir: string;
  readonly git: Git;

  constructor(dir: string, env: NodeJS.ProcessEnv) {
    this.dir = dir;
    this.git = gitOn(dir, env);
    if (fs.existsSync(join(dir, 'HEAD'))) return;
    for (const folder of ['objects', 'refs']) fs.mkdirSync(join(dir, folder), { recursive: true, mode: 0o700 });
    writeAtomic(join(dir, 'config'), CONFIG);
    writeAtomic(join(dir, 'info/attributes'), ATTRIBUTES);
    writeAtomic(join(dir, 'HEAD'), 'ref: refs/heads/main\n');
  }

  /** Hard links cost no space and outlive the user's `git gc`. Across file systems, objects can only be borrowed. */
  shareObjects({ common }: Repository): void {
    const theirs = join(common, 'objects');
    try {
      for (const folder of fs.readdirSync(theirs).filter((name) => /^(pack|[\da-f]{2})$/.test(name))) {
        fs.mkdirSync(join(this.dir, 'objects', folder), { recursive: true });
        for (const name of fs.readdirSync(join(theirs, folder))) {
          const ours = join(this.dir, 'objects', folder, name);
          if (/^[\da-f]+$|\.(pack|idx)$/.test(name) && !fs.existsSync(ours))
            fs.linkSync(join(theirs, folder, name), ours);
        }
      }
    } catch {
      writeAtomic(join(this.dir, 'objects/info/alternates'), `${theirs}\n`);
    }
  }

  /** Runs `work` on an index that nobody else uses, so a killed process leaves no lock in anyone's way. */
  async withIndex<T>(dir: string, from: string | undefined, work: (git: Git, index: string) => Promise<T>): Promise<T> {
    const index = join(this.dir, `index-${randomUUID()}`);
    const env = { GIT_INDEX_FILE: index, GIT_WORK_TREE: dir };
    try {
      if (from) ifPresent(() => copyIndex(from, index));
      return await work((args, options) => this.git(args, { cwd: dir, env, ...options }), index);
    } finally {
      fs.rmSync(index, { force: true });
    }
  }

  async changes(from: Snapshot, to: Snapshot): Promise<FileChange[]> {
    if (from === to) return [];
    const items = itemsOf(await this.git(['diff-tree', '-r', '-z', '--name-status', from, to]));
    const kinds: Record<string, FileChange['kind']> = { A: 'added', D: 'deleted' };
    return items.flatMap((path, i) => (i % 2 ? { path, kind: kinds[items[i - 1] ?? ''] ?? 'modified' } : []));
  }

  async diff(from: Snapshot, to: Snapshot, prefix = ''): Promise<string> {
    const args = ['diff-tree', '-p', '--binary', `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`, from, to];
    const patch = await this.git(args);
    if (isUtf8(patch)) return patch.toString();
    // A string cannot carry text in another encoding, so those files go as binary patches.
    const perFile = (all: Buffer): string[] => all.toString('latin1').split(/(?<=\n)(?=diff --git )/);
    const binary = perFile(await this.git(['-c', 'diff.default.binary=true', ...args]));
    const texts = perFile(patch).map((text) => Buffer.from(text, 'latin1'));
    return texts.map((text, i) => (isUtf8(text) ? text.toString() : binary[i])).join('');
  }

  async list(snapshot: Snapshot): Promise<{ mode: string; id: string; path: string }[]> {
    const rows = itemsOf(await this.git(['ls-tree', '-r', '-z', snapshot]));
    return rows.map((row) => ({ mode: row.slice(0, 6), id: row.slice(12, 52), path: row.slice(53) }));
  }

  /** What each path held in a snapshot; undefined where there was no file. */
  async read(snapshot: Snapshot, paths: string[]): Promise<Map<string, Item | undefined>> {
    const items = new Map<string, Item | undefined>(paths.map((path) => [path, undefined]));
    if (paths.length === 0) return items;
    const found = (await this.list(snapshot)).filter(({ path }) => items.has(path));
    const blobs = await this.git(['cat-file', '--batch'], {
      input: Buffer.from(found.map(({ id }) => `${id}\n`).join('')),
    });
    let offset = 0;
    for (const { mode, path } of found) {
      const start = blobs.indexOf('\n', offset) + 1;
      const size = Number(blobs.toString('latin1', offset, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new Error(`The earlier content of ${path} is no longer in ${this.dir}.`);
      items.set(path, { mode, bytes: blobs.subarray(start, start + size) });
      offset = start + size + 1;
    }
    return items;
  }

  async save(text: string): Promise<string> {
    return lineOf(await this.git(['hash-object', '-w', '--stdin'], { input: Buffer.from(text) }));
  }

  async load(id: string): Promise<string> {
    return (await this.git(['cat-file', 'blob', id])).toString();
  }
}

/** Git looks again at files that are as young as the index, so the copy must not seem younger. */
function copyIndex(from: string, to: string): void {
  const seconds = Math.floor(fs.statSync(from).mtimeMs / 1000);
  fs.copyFileSync(from, to);
  fs.utimesSync(to, seconds, seconds);
}
