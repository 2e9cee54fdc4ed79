export class Parser {
  #row = [];
  #field = '';
  #quoted = false;
  #started = false;
  #count = 0;
  /** The last character, if it was a closing quote or a CR that ended a row. */
  #pending;

  /** Gives the rows that end in `text`. */
  push(text) {
    const rows = [];
    for (const char of text) {
      const pending = this.#pending;
      this.#pending = undefined;
      if (this.#quoted) {
        if (char !== '"') this.#field += char;
        else [this.#quoted, this.#pending] = [false, char];
      } else if (char === '"' && pending === '"') {
        this.#field += char;
        this.#quoted = true;
      } else if (char === '\n' || char === '\r') {
        if (char === '\r') this.#pending = char;
        if (char === '\r' || pending !== '\r') rows.push(this.#endRow());
      } else {
        this.#started = true;
        if (char === ',') this.#endField();
        else if (char === '"' && this.#field === '') this.#quoted = true;
        else this.#field += char;
      }
    }
    return rows;
  }

  /** Gives the last row, if it had no line end. */
  end() {
    if (this.#quoted) throw new Error(`Row ${this.#count + 1}: unclosed quote`);
    return this.#started ? [this.#endRow()] : [];
  }

  #endField() {
    this.#row.push(this.#field);
    this.#field = '';
  }

  #endRow() {
    this.#endField();
    this.#started = false;
    this.#count++;
    return this.#row.splice(0);
  }
}
