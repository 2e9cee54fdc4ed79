import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { defineConfig, type Plugin } from 'vitest/config';

const proseAsText: Plugin = {
  name: 'prose-as-text',
  load: (id) => (/\.(md|txt)$/.test(id) ? `export default ${JSON.stringify(readFileSync(id, 'utf8'))}` : undefined),
};

export default defineConfig({
  plugins: [proseAsText],
  test: {
    // Tests mostly wait for other processes, so they can use every core and one more.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // A timeout only ends a test that hangs. Speed is measured by the benchmark.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
    projects: [
      { extends: true, test: { name: 'unit', include: ['test/**/*.test.{js,jsx}'], exclude: ['test/integration/**'] } },
      {
        extends: true,
        test: { name: 'integration', include: ['test/integration/**/*.test.js'], testTimeout: 600_000 },
      },
    ],
  },
});
