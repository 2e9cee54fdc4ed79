const text = `${'hay\n'.repeat(500)}needle 42\n${'hay\n'.repeat(500)}`;
const pieces = await skill.split(text, 300);
assert.equal(pieces.join(''), text);
assert.ok(pieces.every((piece) => piece.length <= 300 && piece.endsWith('\n')));
assert.deepEqual(await skill.split('a😀b', 2), ['a', '😀', 'b']);

const prompts = [];
globalThis.llm = async (prompt) => {
  prompts.push(prompt);
  return /needle \d+/.exec(prompt)?.[0] ?? 'NOTHING.';
};
assert.equal(await skill(text, 'What is hidden?', { size: 300 }), 'needle 42');
assert.equal(prompts.length, pieces.length + 1);
assert.doesNotMatch(prompts.at(-1), /hay|NOTHING/);

globalThis.llm = async (prompt) => prompt;
await assert.rejects(skill(text, 'Say it all again.', { size: 300 }), /narrower/);
