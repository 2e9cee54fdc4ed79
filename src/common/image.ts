import { readFileSync, statSync } from 'node:fs';
import { imageMeta } from 'image-meta';

export interface Image {
  mediaType: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';
  /** Base64. */
  data: string;
}

/** Base64 makes this the 5 MB that the strictest provider takes. */
const MAX_BYTES = 3_750_000;
const MAX_SIDE = 8000;

const MEDIA_TYPES: Record<string, Image['mediaType']> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

/** Checks an image on its way in: one that a provider refuses would fail every later request. */
export function readImage(source: Uint8Array | string): Image {
  const name = typeof source === 'string' ? source : 'The image';
  const file = typeof source === 'string' ? statSync(source) : undefined;
  if (file && !file.isFile()) throw new Error(`${name} is not a file.`);
  const size = file?.size ?? source.length;
  if (size > MAX_BYTES) {
    const megabytes = Math.ceil(size / 1e4) / 100;
    throw new Error(`${name} is ${megabytes} MB, and the limit is ${MAX_BYTES / 1e6} MB. Scale it down or crop it.`);
  }
  const bytes = typeof source === 'string' ? readFileSync(source) : Buffer.from(source);
  const { type = '', width, height } = measure(bytes);
  const mediaType = MEDIA_TYPES[type];
  if (!mediaType || !width || !height) {
    const start = JSON.stringify(bytes.toString('utf8', 0, 24));
    throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image: it begins ${start}.`);
  }
  if (type === 'png' && !bytes.includes('IEND')) throw new Error(`${name} is a PNG whose end is missing.`);
  if (Math.max(width, height) > MAX_SIDE) {
    throw new Error(
      `${name} is ${width}×${height} pixels, and the limit is ${MAX_SIDE} a side. Scale it down or crop it.`,
    );
  }
  return { mediaType, data: bytes.toString('base64') };
}

function measure(bytes: Uint8Array): Partial<ReturnType<typeof imageMeta>> {
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}
