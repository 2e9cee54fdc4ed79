// Runs the commands of the Python environment that .ci/python makes, with nothing of the caller's but PATH.
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';

export const ROOT = join(import.meta.dirname, '../..');
const VENV = join(ROOT, '.cache/tools/python');

/** Gives `run(command, args, project, env)`, which resolves to `{code, output}`. */
export function pythonTools() {
  const script = join(ROOT, '.ci/python');
  beforeAll(() => void (existsSync(join(VENV, 'installed')) || execFileSync('flock', [script, script])), 600_000);
  return (command, args, project, env) =>
    new Promise((resolve) => {
      const offline = { HARBOR_TELEMETRY: 'off', LITELLM_LOCAL_MODEL_COST_MAP: 'True' };
      const own = { PATH: process.env.PATH, HOME: project.env.HOME, PYTHONPATH: join(ROOT, 'integrations/tests') };
      const options = { cwd: project.dir, env: { ...own, ...offline, ...env }, maxBuffer: 1 << 28 };
      execFile(join(VENV, 'bin', command), args, options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, output: stdout + stderr }),
      );
    });
}

/** Packs the built product for the tests of one file, and gives the tarball's path. */
export function packed() {
  const folder = mkdtempSync(join(tmpdir(), 'ouro-pack-'));
  const { name, version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const flags = ['--ignore-scripts', '--loglevel=error', '--pack-destination', folder];
  beforeAll(() => void execFileSync('npm', ['pack', ...flags], { cwd: ROOT }));
  afterAll(() => rmSync(folder, { recursive: true }));
  return join(folder, `${name}-${version}.tgz`);
}

/** The command lines of the live processes whose environment holds `text`. */
export const processesWith = (text) =>
  readdirSync('/proc').flatMap((pid) => {
    try {
      const read = (file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
      return /^\d+$/.test(pid) && read('environ').includes(text) ? [read('cmdline')] : [];
    } catch {
      return [];
    }
  });
