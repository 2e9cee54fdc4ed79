/**
 * Calls `KernelOptions.calls[method]`. The cell does not end before the answer, unless the call `waits`:
 * then it stops the cell's clock instead.
 */
export function callHost<T>(method: string, _args: unknown[], _options: { waits?: boolean } = {}): Promise<T> {
  return Promise.reject(new Error(`No host serves ${method}.`));
}
