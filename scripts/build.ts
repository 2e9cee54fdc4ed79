import { existsSync, rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { buildKernel } from './build-kernel.ts';

const shared: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  minifySyntax: true,
  minifyWhitespace: true,
  loader: { '.md': 'text', '.css': 'text', '.html': 'text' },
  external: ['node-pty'],
  define: { 'process.env.NODE_ENV': '"production"' },
  logLevel: 'warning',
};

const present = (entries: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path)));

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  buildKernel(shared),
  build({
    ...shared,
    entryPoints: present({
      cli: 'src/cli/main.ts',
      index: 'src/index.ts',
      'import-hooks': 'src/repl/import-hooks.ts',
    }),
    format: 'esm',
    splitting: true,
    alias: { 'react-devtools-core': './scripts/empty.ts' },
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: {
      js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
    },
  }),
  build({
    ...shared,
    entryPoints: present({ viewer: 'src/viewer/page/main.ts' }),
    platform: 'browser',
    target: 'es2022',
  }),
]);
