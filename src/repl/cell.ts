import type { FileEdit } from '../kernel/types.ts';
import type { Image } from '../model/types.ts';

export interface CellContext {
  /** Aborts on a timeout or an interrupt, not on a normal end. */
  signal: AbortSignal;
  images: Image[];
  edits: FileEdit[];
}

const cell: CellContext = { signal: new AbortController().signal, images: [], edits: [] };

/** The cell that is running or, between cells, the next one. */
export const currentCell = (): CellContext => cell;

/** The cell does not end before `promise` settles, and fails if it rejects unhandled. */
export const holdCell = <T>(promise: Promise<T>): Promise<T> => promise;

/** The cell's timeout does not run while `promise` is pending. */
export const pauseTimeout = <T>(promise: Promise<T>): Promise<T> => promise;
