import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createKernel } from '../../src/kernel/kernel.ts';

/**
 * A real kernel in a scratch project, closed and removed after the test. It runs dist/, so build first.
 * `files` maps paths in the project to their contents; the other options go to createKernel.
 */
export function startKernel({ files = {}, env, ...options } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ouro-kernel-')));
  const { cwd = join(root, 'project'), folder = join(root, 'kernel') } = options;
  const write = (path, content) => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  };
  mkdirSync(cwd, { recursive: true });
  for (const [path, content] of Object.entries(files)) write(path, content);
  const open = () =>
    createKernel({ calls: {}, ...options, cwd, folder, env: { PATH: process.env.PATH, HOME: root, ...env } });

  const scratch = {
    cwd,
    folder,
    kernel: open(),
    write,
    read: (path) => readFileSync(join(cwd, path), 'utf8'),
    /** The whole result of a cell. */
    run: (code, { signal = new AbortController().signal, onOutput, ...cell } = {}) =>
      scratch.kernel.run({ code, ...cell }, signal, onOutput),
    /** What the model is shown, whether or not the cell failed. */
    text: async (code, cell) => (await scratch.run(code, cell)).text,
    /** Kills the process, as a crash would. */
    crash: () => scratch.run("process.kill(process.pid, 'SIGKILL'); await new Promise(() => {})"),
    /** Closes the kernel and opens another on the same folder, as resuming a session does. */
    async reopen() {
      await scratch.kernel.close();
      scratch.kernel = open();
    },
  };
  onTestFinished(async () => {
    await scratch.kernel.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  return scratch;
}

/** A process that has ended but has not been reaped counts as ended. */
export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
