/** Steps of `{ before, after }`, each of which is `{ text, selection, revision }`. */
export class History {
  #done = [];
  #undone = [];
  #limit;

  constructor(limit) {
    this.#limit = limit;
  }

  record(before, after, joins) {
    const joined = joins ? this.#done.pop() : undefined;
    this.#done.push({ before: joined?.before ?? before, after });
    if (this.#done.length > this.#limit) this.#done.shift();
    this.#undone = [];
  }

  back() {
    const step = this.#done.pop();
    if (step) this.#undone.push(step);
    return step?.before;
  }

  forward() {
    const step = this.#undone.pop();
    if (step) this.#done.push(step);
    return step?.after;
  }
}
