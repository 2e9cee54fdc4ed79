import { readFileSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

const load = (file) => JSON.parse(new TextDecoder().decode(readFileSync(file)));
const expected = Object.entries(load(`${process.env.STATE_DIR}/expected.json`));

let given;
try {
  given = load('answers.json');
} catch (error) {
  console.log(`answers.json cannot be read: ${error.message}`);
}

let right = 0;
for (const [key, answer] of expected) {
  if (isDeepStrictEqual(given?.[key], answer)) right++;
  console.log(`${key}: expected ${JSON.stringify(answer)}, given ${JSON.stringify(given?.[key])}`);
}
writeFileSync(`${process.env.LOGS_DIR}/verifier/reward.txt`, String(right / expected.length));
