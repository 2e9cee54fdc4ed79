import { decode } from './decode.js';
import { Parser } from './parser.js';

export async function* readRows(chunks) {
  const parser = new Parser();
  for await (const text of decode(chunks)) yield* parser.push(text);
  yield* parser.end();
}

export async function* readRecords(chunks) {
  let header;
  let number = 0;
  for await (const row of readRows(chunks)) {
    number++;
    if (!header) header = row;
    else if (row.length === header.length) yield Object.fromEntries(header.map((name, at) => [name, row[at]]));
    else throw new Error(`Row ${number}: expected ${header.length} fields, found ${row.length}`);
  }
}
