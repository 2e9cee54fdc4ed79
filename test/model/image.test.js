import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readImage } from '../../src/common/image.ts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const png = (width) =>
  hex(
    `89504e470d0a1a0a 0000000d49484452 ${width.toString(16).padStart(8, '0')} 00000001 0806000000 00000000 0000000049454e44ae426082`,
  );

test.each([
  ['image/png', png(8000)],
  ['image/gif', hex('474946383961 0200 0100 000000 3b')],
  ['image/jpeg', hex('ffd8 ffe00010 4a46494600010100000100010000 ffc00011 08 0001 0002 03012200021101031101 ffd9')],
  ['image/webp', hex('52494646 1a000000 57454250 5650384c 0d000000 2f00000010071011118888fe0700')],
])('%s is known by its bytes', (mediaType, bytes) => {
  expect(readImage(new Uint8Array(bytes))).toEqual({ mediaType, data: bytes.toString('base64') });
});

test.each([
  ['<!doctype html><title>404</title>', /x\.png is not a PNG.*<!doctype/],
  ['<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>', /not a PNG/],
  ['', /not a PNG/],
  [png(1).subarray(0, 30), /end is missing/],
  [png(8001), /8001×1 pixels.*Scale it down/],
  [Buffer.concat([png(1), Buffer.alloc(4e6)]), /4\.01 MB.*3\.75 MB/],
])('a file that no provider takes is refused, with the cause (%#)', (content, words) => {
  const folder = mkdtempSync(join(tmpdir(), 'ouro-image-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'x.png'), content);
  expect(() => readImage(join(folder, 'x.png'))).toThrow(words);
});

test('a folder is refused', () => expect(() => readImage(tmpdir())).toThrow('is not a file'));
