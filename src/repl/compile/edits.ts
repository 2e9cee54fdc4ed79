import type { Node } from 'acorn';

/** Changes to a source text, by position in the original. None adds or removes a line, so line numbers hold. */
export class Edits {
  readonly #source: string;
  readonly #edits: { start: number; end: number; text: string; order: number }[] = [];

  constructor(source: string) {
    this.#source = source;
  }

  /** Of wrappers that meet at one position, the later is the outer. */
  wrap({ start, end }: Pick<Node, 'start' | 'end'>, before: string, after: string): void {
    const order = this.#edits.length + 1;
    // All that closes at a position comes before all that opens there.
    this.#edits.push(
      { start, end: start, text: before, order: 1 / order },
      { start: end, end, text: after, order: -1 / order },
    );
  }

  replace(start: number, end: number, text: string): void {
    const lineEnds = this.#source.slice(start, end).match(/\r\n|[\n\r\u2028\u2029]/g) ?? [];
    this.#edits.push({ start, end, text: text + lineEnds.join(''), order: 2 });
  }

  /** The edited text of the whole source, or of a part that holds every edit. */
  apply(start = 0, end = this.#source.length): string {
    let text = '';
    let at = start;
    for (const edit of this.#edits.sort((a, b) => a.start - b.start || a.order - b.order)) {
      text += this.#source.slice(at, edit.start) + edit.text;
      at = edit.end;
    }
    return text + this.#source.slice(at, end);
  }
}
