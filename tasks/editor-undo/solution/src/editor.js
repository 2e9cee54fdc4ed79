import { History } from './history.js';
import { caretAt, mapOffset } from './selection.js';
import { applyChanges, stepBack } from './text.js';

export class Editor {
  selection = caretAt(0);
  #listeners = [];
  #revision = Symbol();
  #saved = this.#revision;
  #typing = false;
  #history;

  constructor(text = '', { historyLimit = 100 } = {}) {
    this.text = text;
    this.#history = new History(historyLimit);
  }

  get modified() {
    return this.#revision !== this.#saved;
  }

  undo() {
    return this.#restore(this.#history.back());
  }

  redo() {
    return this.#restore(this.#history.forward());
  }

  onChange(listener) {
    this.#listeners.push(listener);
  }

  markSaved() {
    this.#saved = this.#revision;
    this.#typing = false;
  }

  select(from, to = from) {
    if (from < 0 || to < from || to > this.text.length) throw new RangeError('The selection is outside the text');
    this.selection = { from, to };
    this.#typing = false;
  }

  type(insert) {
    this.#change([{ ...this.selection, insert }], [...insert].length === 1 && insert !== '\n');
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

  #change(changes, typing = false) {
    const text = applyChanges(this.text, changes);
    if (text === this.text) return;
    const before = { text: this.text, selection: this.selection, revision: this.#revision };
    const after = { text, selection: caretAt(mapOffset(this.selection.to, changes)), revision: Symbol() };
    this.#history.record(before, after, typing && this.#typing);
    this.#restore(after, typing);
  }

  #restore(state, typing = false) {
    this.#typing = typing;
    if (!state) return false;
    ({ text: this.text, selection: this.selection, revision: this.#revision } = state);
    for (const listener of this.#listeners) listener(this);
    return true;
  }
}
