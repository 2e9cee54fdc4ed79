import { readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Output } from '../../src/kernel/output.ts';
import { frame, unframe } from '../../src/kernel/protocol.ts';
import { startKernel } from '../support/kernel.js';

const fileIn = (text) => / in (\S+\.txt)/.exec(text)[1];

test("stdout, stderr, descriptors and a child's output stay in order", async () => {
  const code = `
    const fs = require('fs');
    console.log(1); console.error(2); fs.writeSync(1, '3\\n'); fs.writeFileSync('/dev/stderr', '4\\n');
    require('child_process').execSync('echo 5 > /dev/stderr; echo 6', { stdio: 'inherit' });
    await require('stream/promises').pipeline(require('stream').Readable.from(['7\\n']), process.stdout, { end: false });
    await new Promise((done) => process.stderr.write('8\\n', done)); 9`;
  expect(await startKernel().text(code)).toBe('1\n2\n3\n4\n5\n6\n7\n8\n9');
});

test('text stays whole and plain however it is split, live and at the end', async () => {
  const { run, kernel, folder } = startKernel();
  const deltas = [];
  const code = `for (const byte of Buffer.from('é😀\\0\\x1b[31mred\\x1b[0m\\x07')) {
    process.stdout.write(Buffer.of(byte)); await new Promise((r) => setTimeout(r, 1)) }; '\\x1b[2Jvalue'`;
  expect((await run(code, { onOutput: (delta) => deltas.push(delta) })).text).toBe('é😀red\nvalue');
  expect(deltas.join('')).toBe('é😀red');
  await kernel.close();

  const output = new Output(folder);
  output.add(`a${'😀'.repeat(20_000)}b`);
  expect(output.finish('').isWellFormed()).toBe(true);
});

test('output arrives while the cell runs', async () => {
  const stop = new AbortController();
  const result = await startKernel().run("console.log('early'); await new Promise(() => {})", {
    signal: stop.signal,
    onOutput: () => stop.abort(),
  });
  expect(result.text).toBe('early\nThe cell was interrupted. Variables are kept.');
});

test('past 16,000 characters the model gets the head, the tail and a file with the whole', async () => {
  const { text } = startKernel();
  expect(await text("'x'.repeat(16000)")).toHaveLength(16_000);
  const shown = await text("console.log('HEAD' + 'x'.repeat(20000)); 'y'.repeat(20000) + 'TAIL'");
  expect(shown).toMatch(/^HEADx{7996}\n\[… 24,009 characters left out; the whole is in \S+ …\]\ny{7996}TAIL$/);
  expect(readFileSync(fileIn(shown), 'utf8')).toBe(`HEAD${'x'.repeat(20_000)}\n${'y'.repeat(20_000)}TAIL`);
});

test('a flood is capped in memory, in the file and in the deltas, and the error after it is shown', async () => {
  const deltas = [];
  const code = "const mb = 'x'.repeat(1e6); for (let i = 0; i < 40; i++) console.log(mb); missing";
  const { text } = await startKernel().run(code, { onOutput: (delta) => deltas.push(delta) });
  expect(text.length).toBeLessThan(16_300);
  expect(text).toMatch(/the first 10,000,000 characters are in[\s\S]*missing is not defined/);
  expect(statSync(fileIn(text)).size).toBe(10_000_000);
  expect(deltas.join('').length).toBeLessThan(64_010);
});

test('a child that prints for ever does not hold the cell open', async () => {
  const { text } = startKernel();
  await text("const child = require('child_process').spawn('yes', { stdio: 'inherit' })");
  expect(await text("child.kill(); 'back'")).toMatch(/back$/);
});

test('messages survive any split of the stream', () => {
  const messages = [{ type: 'saved' }, { type: 'notice', text: 'é'.repeat(99) }, { type: 'close' }];
  const bytes = Buffer.concat(messages.map(frame));
  for (const size of [1, 3, 5, 64, bytes.length]) {
    const received = [];
    const read = unframe((message) => received.push(message));
    for (let at = 0; at < bytes.length; at += size) read(bytes.subarray(at, at + size));
    expect(received).toEqual(messages);
  }
});

test('a cell that fails halfway says that its earlier edits stand', async () => {
  const { text } = startKernel();
  expect(await text("write('a', '1'); edit('a', '2', '3')")).toMatch(
    /\nThe file changes before that error were made\.$/,
  );
  expect(await text("edit('a', '2', '3')")).not.toContain('were made');
});
