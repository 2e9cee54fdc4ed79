/** A wrong flag, setting or argument. The command line prints its message and exits 2. */
export class UsageError extends Error {
  override name = 'UsageError';
  /** The interface is a bundle of its own, with its own copy of this class. */
  readonly isUsageError = true;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
