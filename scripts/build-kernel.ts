// Every agent starts a kernel, so it is built for a fast start: as CommonJS, which spares Node its ES module loader,
// with each package that not every cell needs in a file of its own, and compiled ahead of time.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { cachePath, compileBundle } from '../src/repl/code-cache.ts';

const ALWAYS_NEEDED = /^(node:|node-pty$|acorn)/;

export async function buildKernel(shared: BuildOptions): Promise<void> {
  const options: BuildOptions = {
    ...shared,
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    supported: { 'dynamic-import': false },
    define: { ...shared.define, 'import.meta.dirname': '__dirname', 'import.meta.url': '__filename' },
  };
  const packages: Record<string, string> = {};
  const separatePackages: Plugin = {
    name: 'separate-packages',
    setup: ({ onResolve }) =>
      onResolve({ filter: /^[^./]/ }, ({ path }) => {
        if (ALWAYS_NEEDED.test(path)) return undefined;
        const name = `kernel-${path.replace(/\W/g, '')}`;
        packages[name] = path;
        return { path: `./${name}.cjs`, external: true };
      }),
  };
  const entryPoints = {
    kernel: './src/repl/start.ts',
    'kernel-main': './src/repl/main.ts',
    watchdog: './src/repl/watchdog.ts',
  };
  await build({ ...options, entryPoints, plugins: [separatePackages] });
  await build({ ...options, entryPoints: packages });
  for (const name of ['kernel-main', ...Object.keys(packages)]) precompile(resolve('dist', `${name}.cjs`));
}

function precompile(bundle: string): void {
  // V8 compiles a function at its first call, unless told otherwise. It accepts the result only under its usual flags.
  setFlagsFromString('--no-lazy');
  const script = compileBundle(bundle);
  setFlagsFromString('--lazy');
  writeFileSync(cachePath(bundle), script.createCachedData());
}
