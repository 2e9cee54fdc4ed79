// The kernel's entry point, which loads main.ts and its packages from compiled code.
import { join } from 'node:path';
import { compileBundle } from './code-cache.ts';

const bundles = new Map<string, { exports: unknown }>();

function load(specifier: string): unknown {
  if (!specifier.startsWith('./')) return require(specifier);
  let bundle = bundles.get(specifier);
  if (!bundle) {
    const path = join(import.meta.dirname, specifier);
    bundle = { exports: {} };
    compileBundle(path).runInThisContext()(bundle, bundle.exports, load, import.meta.dirname, path);
    bundles.set(specifier, bundle);
  }
  return bundle.exports;
}

load('./kernel-main.cjs');
