// Every write blocks and keeps no state, so nothing is still buffered, or left half done, when a cell is stopped.
import { writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { Writable } from 'node:stream';
import { codeOf } from '../common/errors.ts';
import { CONTROL_FD, frame, type ToHost, type ToKernel, unframe } from '../kernel/protocol.ts';

const nothing = new Int32Array(new SharedArrayBuffer(4));

function writeAll(fd: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(nothing, 0, 0, 0.2);
    }
  }
}

export const send = (message: ToHost): void => writeAll(CONTROL_FD, frame(message));

export const print = (text: string): void => writeAll(1, Buffer.from(text));

export const notify = (text: string): void => send({ type: 'notice', text });

/** Hears the host's messages. The process ends when the host does. */
export function listen(receive: (message: ToKernel) => void): void {
  const read = unframe(receive);
  const buffer = Buffer.allocUnsafeSlow(65_536);
  const callback = (size: number): void => read(Buffer.from(buffer.subarray(0, size)));
  const die = (): boolean => process.kill(process.pid, 'SIGKILL');
  const options = { fd: CONTROL_FD, onread: { buffer, callback } };
  new Socket(options).on('end', die).on('error', die);
}

export function replaceStandardStreams(): void {
  for (const [name, fd] of Object.entries({ stdout: 1, stderr: 2 })) {
    const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const encoding = rest.find((item) => typeof item === 'string') as BufferEncoding | undefined;
      writeAll(fd, chunk instanceof Uint8Array ? chunk : Buffer.from(chunk, encoding));
      const done = rest.at(-1);
      if (typeof done === 'function') process.nextTick(done);
      return true;
    };
    // As with Node's own, a pipeline that ends it does not close it.
    const end = (chunk?: unknown): Writable => {
      if (chunk && typeof chunk !== 'function') write(chunk as string);
      return stream;
    };
    const stream: Writable = Object.assign(new Writable(), { fd, write, end, _isStdio: true });
    Object.defineProperty(process, name, { value: stream, configurable: true, enumerable: true });
  }
}
