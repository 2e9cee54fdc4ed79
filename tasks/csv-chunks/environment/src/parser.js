export class Parser {
  #row = [];
  #field = '';
  #quoted = false;
  #started = false;
  #count = 0;

  /** Gives the rows that end in `text`. */
  push(text) {
    const rows = [];
    for (let at = 0; at < text.length; at++) {
      const char = text[at];
      if (this.#quoted) {
        if (char !== '"') this.#field += char;
        else if (text[at + 1] === '"') this.#field += text[at++];
        else this.#quoted = false;
      } else if (char === '\n' || char === '\r') {
        if (char === '\r' && text[at + 1] === '\n') at++;
        rows.push(this.#endRow());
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
