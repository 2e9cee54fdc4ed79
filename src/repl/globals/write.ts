import { isUtf8 } from 'node:buffer';
import { describe, pathFrom } from './arguments.ts';
import { changeFile } from './files/change.ts';

const BOM = '\uFEFF';

export function write(path: string, text: string | Uint8Array, options?: unknown): string {
  const target = pathFrom('write', path);
  if (typeof text !== 'string' && !(text instanceof Uint8Array)) {
    throw new TypeError(`write(path, text) needs a string or bytes, and got ${describe(text)}.`);
  }
  if (options && typeof options === 'object') {
    throw new TypeError('write(path, text) replaces the file and has no options. To append, use fs.appendFileSync().');
  }
  changeFile(target, (before) => {
    if (typeof text !== 'string') return Buffer.from(text);
    // Both guard write(path, read(path)): reading drops a byte order mark, and blurs bytes that are not UTF-8.
    if (before && text.includes('\uFFFD') && !isUtf8(before)) {
      throw new Error(`${path} has bytes that are not UTF-8, which this text has lost. Use edit(), which keeps them.`);
    }
    return Buffer.from(before?.toString('utf8', 0, 3) === BOM && !text.startsWith(BOM) ? BOM + text : text);
  });
  return `Wrote ${path}`;
}
