import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { packagePath } from '../../src/package.ts';

/** Packs the built product for the tests of one file, and gives the tarball's path. */
export function packed() {
  const folder = mkdtempSync(join(tmpdir(), 'ouro-pack-'));
  // npm 10 runs `prepare` even with --ignore-scripts, which would rebuild dist/ under the other tests.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  beforeAll(() => {
    for (const name of manifest.files) cpSync(packagePath(name), join(folder, name), { recursive: true });
    writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
    execFileSync('npm', ['pack', '--loglevel=error'], { cwd: folder });
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return join(folder, `${manifest.name}-${manifest.version}.tgz`);
}
