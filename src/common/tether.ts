import { type ChildProcess, type IOType, spawn } from 'node:child_process';

/** Turns a command line into one that runs it in a sandbox. */
export type Confine = (argv: string[], folders: { cwd: string; writable?: string[]; readable?: string[] }) => string[];

export interface TetherOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** At most eight descriptors: the next one is the tether. */
  stdio: (IOType | number | 'ipc')[];
}

/**
 * Starts `argv` in a process group of its own, which ends when the command exits or this process dies, even by
 * `kill -9`: a shell in the group waits on a pipe that only this process holds, and kills the group when it closes.
 */
export function spawnTethered(argv: string[], { cwd, env, stdio }: TetherOptions): ChildProcess {
  const tether = stdio.length;
  const closeOthers = stdio.map((_, fd) => `${fd}>&-`).join(' ');
  const script = `( (trap '' INT TERM; read _ <&${tether}; kill -9 0) ${closeOthers} & ); exec "$@" ${tether}<&-`;
  const child = spawn('/bin/sh', ['-c', script, 'ouro', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [...stdio, 'pipe'],
  });
  child.once('exit', () => killGroup(child));
  return child;
}

export function killGroup({ pid }: ChildProcess, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group has already ended.
  }
}
