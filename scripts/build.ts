import { rmSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { buildKernel } from './build-kernel.ts';

const shared: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  minifySyntax: true,
  minifyWhitespace: true,
  loader: { '.md': 'text', '.txt': 'text', '.css': 'text', '.html': 'text' },
  external: ['node-pty'],
  define: { 'process.env.NODE_ENV': '"production"' },
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  buildKernel(shared),
  build({
    ...shared,
    entryPoints: {
      cli: 'src/cli/main.ts',
      index: 'src/index.ts',
      'import-hooks': 'src/repl/import-hooks.ts',
    },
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
    entryPoints: { viewer: 'src/viewer/page/main.ts' },
    platform: 'browser',
    target: 'es2022',
  }),
]);
