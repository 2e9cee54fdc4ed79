import { caretAt, mapOffset } from './selection.js';
import { applyChanges, stepBack } from './text.js';

export class Editor {
  selection = caretAt(0);
  modified = false;
  #listeners = [];

  constructor(text = '') {
    this.text = text;
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  markSaved() {
    this.modified = false;
  }

  select(from, to = from) {
    if (from < 0 || to < from || to > this.text.length) throw new RangeError('The selection is outside the text');
    this.selection = { from, to };
  }

  type(insert) {
    this.#change([{ ...this.selection, insert }]);
  }

  backspace() {
    const { from, to } = this.selection;
    this.#change([{ from: from === to ? stepBack(this.text, from) : from, to, insert: '' }]);
  }

  replaceAll(search, insert) {
    const changes = [];
    for (
      let from = search ? this.text.indexOf(search) : -1;
      from >= 0;
      from = this.text.indexOf(search, from + search.length)
    ) {
      changes.push({ from, to: from + search.length, insert });
    }
    this.#change(changes);
  }

  #change(changes) {
    const text = applyChanges(this.text, changes);
    if (text === this.text) return;
    this.text = text;
    this.selection = caretAt(mapOffset(this.selection.to, changes));
    this.modified = true;
    for (const listener of this.#listeners) listener(this);
  }
}
