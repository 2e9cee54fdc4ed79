/** Turns chunks of bytes or text into chunks of text. */
export async function* decode(chunks) {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  let atStart = true;
  for await (const chunk of chunks) {
    const text = typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
    yield atStart ? text.replace(/^\uFEFF/, '') : text;
    if (text) atStart = false;
  }
  yield decoder.decode();
}
