import { readFileSync } from 'node:fs';

/** A zombie counts as dead: in a container, nothing may ever reap it. */
export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, 'latin1'));
  } catch {
    return false;
  }
}
