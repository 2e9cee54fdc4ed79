import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';

/** Installs a package from npm for the tests of one file, and gives the path of its command. */
export function npmTool(pinned, command) {
  const folder = mkdtempSync(join(tmpdir(), 'ouro-npm-'));
  const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  beforeAll(() => void execFileSync('npm', ['install', ...flags, pinned]), 600_000);
  afterAll(() => rmSync(folder, { recursive: true }));
  return join(folder, 'node_modules', '.bin', command);
}
