// Runs the commands of the Python environment that .ci/python makes, with nothing of the caller's but PATH.
import { execFile, execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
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
