import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../../../common/errors.ts';
import { count } from '../../../common/text.ts';

const HEAD_BYTES = 32 << 20;
const TAIL_BYTES = 1 << 20;
/** The most that a pipe can hold, so a background job that keeps printing cannot extend the drain. */
const DRAIN_BYTES = 1 << 20;

export interface Pipe {
  reader: number;
  writer: number;
}

const spare: Pipe[] = [];
const chunk = Buffer.allocUnsafeSlow(1 << 16);

function inScratchFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'ouro-sh-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Node's own pipes are sockets, on which `echo > /dev/stderr` fails. Real ones cost a process, so they come in batches. */
export function openPipe(): Pipe {
  if (spare.length === 0) {
    inScratchFolder((folder) => {
      const paths = Array.from({ length: 24 }, (_, index) => join(folder, `${index}`));
      execFileSync('mkfifo', paths, { stdio: 'ignore', env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
      for (const path of paths) {
        spare.push({ reader: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writer: openSync(path, 'w') });
      }
    });
  }
  return spare.pop() as Pipe;
}

/** A descriptor that reads `input`, through `/dev/stdin` too. */
export const openInput = (input: string | Uint8Array): number =>
  inScratchFolder((folder) => {
    writeFileSync(join(folder, 'input'), input);
    return openSync(join(folder, 'input'), 'r');
  });

/** Collects the head and the tail of one output of a command. */
export class Capture {
  readonly #pipe = openPipe();
  readonly writer = this.#pipe.writer;
  #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #bytes = { head: 0, tail: 0, dropped: 0 };
  #finished = false;
  readonly #socket = new Socket({
    fd: this.#pipe.reader,
    writable: false,
    onread: { buffer: chunk, callback: (length: number) => this.#keep(length) },
  } as SocketConstructorOpts).unref();

  constructor(private readonly onData: (bytes: Buffer) => void) {}

  #keep(length: number): true {
    if (this.#finished) return true;
    this.onData(chunk.subarray(0, length));
    const part = this.#bytes.head < HEAD_BYTES ? 'head' : 'tail';
    (part === 'head' ? this.#head : this.#tail).push(Buffer.from(chunk.subarray(0, length)));
    this.#bytes[part] += length;
    while (this.#bytes.tail > TAIL_BYTES) {
      const oldest = this.#tail.shift()?.length ?? 0;
      this.#bytes.tail -= oldest;
      this.#bytes.dropped += oldest;
    }
    return true;
  }

  /** All that has been written so far. What a background job writes later is read and dropped, so that it lives on. */
  finish(): string {
    closeSync(this.writer);
    try {
      for (let drained = 0; drained < DRAIN_BYTES; ) {
        const length = readSync(this.#pipe.reader, chunk);
        if (length === 0) {
          this.#socket.destroy();
          break;
        }
        this.#keep(length);
        drained += length;
      }
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
    }
    this.#finished = true;
    const { dropped } = this.#bytes;
    const gap = Buffer.from(dropped ? `\n[… ${count(dropped, 'byte')} left out; redirect to a file for all …]\n` : '');
    return Buffer.concat([...this.#head.splice(0), gap, ...this.#tail.splice(0)]).toString();
  }
}
