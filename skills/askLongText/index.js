const SIZE = 40_000;
const NOTHING = 'NOTHING';

/** Pieces that join to give the text back, cut after a line end where there is one in the piece's second half. */
export function split(text, size = SIZE) {
  if (typeof text !== 'string') throw new TypeError('The text must be a string. Use JSON.stringify or join first.');
  if (!Number.isInteger(size) || size < 2) throw new RangeError('size is a number of characters, at least 2.');
  const pieces = [];
  for (let start = 0; start < text.length; start += pieces.at(-1).length) {
    let piece = text.slice(start, start + size);
    if (start + size < text.length) {
      const lineEnd = piece.lastIndexOf('\n') + 1;
      piece = lineEnd > size / 2 ? piece.slice(0, lineEnd) : piece.replace(/[\ud800-\udbff]$/, '');
    }
    pieces.push(piece);
  }
  return pieces;
}

const about = (text, label, request) => `<text of="${label}">\n${text}\n</text>\n\n${request}`;

export async function each(text, question, { size, ...options } = {}) {
  if (typeof question !== 'string' || !question.trim()) throw new TypeError('Give a question after the text.');
  const pieces = split(text, size);
  const ask = (piece, index) => llm(about(piece, `part ${index + 1} of ${pieces.length}`, question), options);
  return Promise.all(pieces.map(ask));
}

export default async function askLongText(text, question, { size = SIZE, model, schema } = {}) {
  if (typeof question !== 'string' || !question.trim()) throw new TypeError('Give a question after the text.');
  const request = `Someone who cannot see this text must answer: ${question}
Note briefly all that this part says on it, with exact names, numbers and quotes. If it says nothing, reply ${NOTHING}.`;
  let [material, label] = [text, 'the whole'];
  while (split(material, size).length > 1) {
    const notes = await each(material, request, { size, model });
    const useful = notes.filter((note) => note.replace(/[\s.*]/g, '') !== NOTHING).join('\n\n');
    if (useful.length >= material.length)
      throw new Error('The notes are as long as the text. Ask a narrower question.');
    [material, label] = [useful || 'No part of the text bears on the question.', 'notes on a long text, in order'];
    if (!useful) break;
  }
  return llm(about(material, label, question), { model, schema });
}
