/** Turns chunks of bytes or text into chunks of text. */
export async function* decode(chunks) {
  for await (const chunk of chunks) {
    yield typeof chunk === 'string' ? chunk.replace(/^\uFEFF/, '') : new TextDecoder().decode(chunk);
  }
}
