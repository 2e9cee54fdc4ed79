import type { Repository } from './repository.ts';
import type { Store } from './store.ts';

/** The id of the working files at one moment, ignored files left out. */
export type Snapshot = string;

export interface FileChange {
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

/** Paths relative to the workspace. */
export interface Listing {
  files: string[];
  folders: string[];
  /** Ignored files, and ignored folders without what they hold. */
  ignored: string[];
}

/** A folder's files over time, kept in a private git object store. The user's index, stash and refs are never touched. */
export interface Workspace {
  readonly dir: string;
  snapshot(): Promise<Snapshot>;
  changes(from: Snapshot, to: Snapshot): Promise<FileChange[]>;
  /** A patch that `git apply` takes. */
  diff(from: Snapshot, to: Snapshot): Promise<string>;
  /** Puts `paths` back as they were, deleting those that did not exist. */
  restore(snapshot: Snapshot, paths: string[]): Promise<void>;

  // What copies and gates build on.
  readonly env: NodeJS.ProcessEnv;
  readonly store: Store;
  readonly repository: Repository | undefined;
  /** Relative paths that are no part of the project. */
  readonly exclude: ReadonlySet<string>;
  /** A snapshot, and the listing that it was made from. */
  survey(): Promise<Listing & { snapshot: Snapshot }>;
  /** `snapshot` with these files, ignored or not, as they are now. */
  extend(snapshot: Snapshot, paths: string[]): Promise<Snapshot>;
  /** Runs `work` while no snapshot, restore or merge does. */
  exclusive<T>(work: () => Promise<T>): Promise<T>;
}

/** A copy of a workspace's present files in which its tests can run. */
export interface Worktree {
  readonly workspace: Workspace;
  /** Folders outside the copy that it needs to read, such as shared dependencies. */
  readonly borrowed: string[];
  /** `env` for programs that run in the copy: search paths that led into the original lead into the copy. */
  envFor(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv;
  /** What has changed here and is not yet merged. */
  diff(): Promise<string>;
  /** Brings the change into the original, whole or not at all. A conflict throws and loses neither side. */
  merge(): Promise<FileChange[]>;
  /** Removes the copy. Opening the same folder again brings back what was not merged. */
  close(): Promise<void>;
}
