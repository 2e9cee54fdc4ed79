import { readFileSync, statSync } from 'node:fs';
import { ifPresent } from '../../../common/files.ts';

const MAX_BYTES = 256 << 20;

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

/** The bytes of a regular file. A pipe or a device could block the kernel where no interrupt reaches it. */
export function load(path: string): Buffer {
  const stats = ifPresent(() => statSync(path));
  if (!stats) throw Object.assign(new Error(`${path} does not exist.`), { code: 'ENOENT' });
  if (stats.isDirectory()) throw new Error(`${path} is a folder. List it with glob().`);
  if (!stats.isFile()) throw new Error(`${path} is not a regular file. Use sh() for it.`);
  if (stats.size > MAX_BYTES) throw new Error(`${path} is larger than 256 MB. Use a stream or sh() for it.`);
  return readFileSync(path);
}
