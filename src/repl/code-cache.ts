// Compiling the kernel is a third of its start, so the build keeps the compiled code beside each bundle.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Script } from 'node:vm';
import { ifPresent } from '../common/files.ts';

/** Compiled code serves only the Node that made it. Any other compiles the bundle as usual. */
export const cachePath = (bundle: string): string => `${bundle}.${process.version}-${process.platform}-${process.arch}`;

/** A CommonJS bundle as a script whose value is its module function. */
export function compileBundle(bundle: string): Script {
  const source = `(function(module,exports,require,__dirname,__filename){${readFileSync(bundle, 'utf8')}\n})`;
  // Compiled code keeps its file name, so that cannot be a path of the machine that built it.
  const filename = `ouro:${basename(bundle)}`;
  return new Script(source, { filename, cachedData: ifPresent(() => readFileSync(cachePath(bundle))) });
}
