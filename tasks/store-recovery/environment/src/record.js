import { createHash } from 'node:crypto';

const checksum = (json) => createHash('sha256').update(json).digest('hex').slice(0, 8);

/** A record is one line: a checksum, a space, then `[key, value]` for a write or `[key]` for a deletion. */
export function encode(fields) {
  const json = JSON.stringify(fields);
  return `${checksum(json)} ${json}\n`;
}

export function decode(line) {
  const json = line.slice(9);
  if (line.slice(0, 9) !== `${checksum(json)} `) throw new Error('Bad checksum');
  return JSON.parse(json);
}
