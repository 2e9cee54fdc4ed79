// A thread that stops the main thread when an interrupted cell does not end by itself.
import { spawnSync } from 'node:child_process';
import { readFileSync, readSync } from 'node:fs';
import { Session } from 'node:inspector';
import { workerData } from 'node:worker_threads';
import { WATCHDOG_FD } from '../kernel/protocol.ts';

/** The id of the last cell that ended. */
const ended: Int32Array = workerData;

function endsWithin(id: number, ms: number): boolean {
  Atomics.wait(ended, 0, id - 1, ms);
  return Atomics.load(ended, 0) >= id;
}

/** Oldest first. */
function childrenOf(pid: number): number[] {
  try {
    const list =
      process.platform === 'linux'
        ? readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
        : spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }).stdout;
    return (list.match(/\d+/g) ?? []).map(Number);
  } catch {
    return [];
  }
}

function killTree(pid: number): void {
  const children = childrenOf(pid);
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has already ended.
  }
  children.forEach(killTree);
}

function stop(id: number): void {
  // Stopping code that was about to end anyway could cut the kernel's own work short, so it gets a moment first.
  if (endsWithin(id, 150)) return;
  const session = new Session();
  session.connectToMainThread();
  session.post('Runtime.terminateExecution');
  // JavaScript stops at once. What still blocks is most likely `execSync`, which waits for the newest child.
  if (!endsWithin(id, 700)) childrenOf(process.pid).slice(-1).forEach(killTree);
  while (!endsWithin(id, 700)) session.post('Runtime.terminateExecution');
  session.disconnect();
}

const request = new Int32Array(1);
while (readSync(WATCHDOG_FD, request) > 0) stop(request[0] ?? 0);
