import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { fieldOf, formatDocument, parseDocument } from '../../src/harness/front-matter.ts';

const squeeze = (text) => text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
const descriptionIn = (head) => fieldOf(parseDocument(`---\n${head}\n---\nBody`), 'description');

test.each([
  'description: Plain words',
  'description: "Quoted: \\"yes\\", caf\\u00e9\\n\\\\n"',
  "description: 'It''s single' # why",
  'description: >-\n  Folded over\n\n  lines: two\nlicense: MIT',
  'description: |\n  Kept\n  # not a comment\n# a comment',
  'description:\n  On the next line\n  and on',
  'description: "Quoted over\n  two lines"',
  'metadata: {\n  "a": [1]\n}\ndescription: After JSON',
  'metadata:\n  description: nested\nallowed-tools:\n- Read\ndescription: After a map and a list',
])('agrees with a YAML parser on %j', (head) => {
  expect(descriptionIn(head)).toBe(squeeze(parse(head).description));
});

test.each([
  ['description: Use for: tests', 'Use for: tests'],
  ['description: "Fast" mode, fixes #12', '"Fast" mode, fixes #12'],
  ['Description : [beta] tools', '[beta] tools'],
  ['description:tight', 'tight'],
])('reads %j, which strict YAML refuses or misreads', (head, expected) => {
  expect(descriptionIn(head)).toBe(expected);
});

test('what it writes reads back the same, here and in a YAML parser', () => {
  const awkward = fc.constantFrom(
    '---',
    '\n',
    ': ',
    ' #',
    '"',
    "'",
    '\\',
    'null',
    '|',
    '- ',
    '12',
    'é',
    '😀',
    'a',
    ' ',
  );
  const text = fc.string({ unit: awkward });
  const property = fc.property(text, text, (description, body) => {
    const source = formatDocument({ fields: new Map(), body }, { description });
    const document = parseDocument(source);
    expect([fieldOf(document, 'description') ?? '', document.body]).toEqual([squeeze(description), body.trim()]);
    if (squeeze(description)) expect(parse(source.split('\n')[1])).toEqual({ description: squeeze(description) });
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});
