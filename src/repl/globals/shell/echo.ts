// Lets a person watch a command while it runs. The model sees only what its cell prints.
import { send } from '../../channel.ts';

const INTERVAL_MS = 100;
const MOST_BYTES = 4000;

let isOn = false;

export function echoCommands(): void {
  isOn = true;
}

export class Echo {
  #recent = Buffer.alloc(0);
  #timer?: NodeJS.Timeout;

  readonly add = (bytes: Buffer): void => {
    if (!isOn) return;
    this.#recent = Buffer.concat([this.#recent, bytes.subarray(-MOST_BYTES)]).subarray(-MOST_BYTES);
    this.#timer ??= setTimeout(() => {
      send({ type: 'echo', text: this.#recent.toString() });
      [this.#recent, this.#timer] = [Buffer.alloc(0), undefined];
    }, INTERVAL_MS);
  };

  stop(): void {
    clearTimeout(this.#timer);
  }
}
