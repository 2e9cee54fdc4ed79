import { describe, expect, test } from 'vitest';
import { cell, HANG, refuse, say } from '../support/endpoint.js';
import { SIGNATURE } from '../support/endpoint-dialects.js';
import { assistant, call, DIALECTS, result, scripted, user } from './support.js';

const PICTURE = { mediaType: 'image/png', data: 'cGl4ZWxz' };
const THOUGHT = 'A thought that is long enough to arrive in several pieces, each of which matters.';
const answered = ({ message }) => [message, ...message.calls.map(({ id }) => result(id, 'ok'))];
const deltas = (events, type) => events.flatMap((event) => (event.type === type ? event.delta : [])).join('');

describe.each(DIALECTS.flatMap((dialect) => [true, false].map((stream) => ({ dialect, stream }))))(
  '$dialect, stream $stream',
  (wire) => {
    test('gives text, reasoning, calls and four disjoint counts', async () => {
      const usage = { input: 7, output: 5, cacheRead: 300, cacheWrite: 40 };
      const calls = [...cell('"é😀".repeat(99) // a cell of several pieces').calls, ...cell('2').calls];
      const { ask, events, requests } = await scripted([{ text: 'Two cells.', thinking: THOUGHT, calls, usage }], wire);
      const reply = await ask();
      expect(reply).toMatchObject({ usage, cost: null, truncated: false });
      expect(reply.message).toMatchObject({ model: 'test', text: 'Two cells.', reasoning: THOUGHT });
      expect(reply.message.calls.map((each) => each.arguments)).toEqual(calls.map(({ json }) => json));
      expect([deltas(events, 'reasoning'), deltas(events, 'text')]).toEqual([THOUGHT, 'Two cells.']);
      expect(requests[0]).toMatchObject({ system: 'Be brief.', tools: ['js'], body: { stream: wire.stream } });
    });

    test('sends reasoning back whole, after a trip through the log, to its own model only', async () => {
      const own = await scripted([{ ...cell('1'), thinking: THOUGHT }], wire);
      const history = JSON.parse(JSON.stringify([user('Go.'), ...answered(await own.ask())]));
      await own.ask(history);
      expect(own.requests[1].raw).toContain(THOUGHT);
      if (wire.dialect !== 'chat') expect(own.requests[1].raw).toContain(SIGNATURE);
      const strangers = DIALECTS.map((dialect) => ({ dialect, name: dialect === wire.dialect ? 'other' : 'test' }));
      for (const stranger of strangers) {
        const other = await scripted([], stranger);
        await other.ask(history);
        expect(other.requests[0].raw).not.toMatch(new RegExp(`${THOUGHT}|${SIGNATURE}`));
        expect(other.requests[0].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
      }
    });

    test('estimates usage that the server leaves out, and says so', async () => {
      const { ask } = await scripted([{ ...say('x'.repeat(400)), usage: null }], wire);
      const { usage, estimated } = await ask([user('y'.repeat(4000))]);
      expect([estimated, usage.output, Math.round(usage.input / 100)]).toEqual([true, 100, 10]);
    });

    test('never lets a call that was cut short pass for a whole one', async () => {
      const json = wire.dialect === 'messages' && !wire.stream ? '{"code":"rm("}' : '{"code":"rm(';
      const { ask, requests } = await scripted([{ calls: [{ json }], truncated: true }], wire);
      const reply = await ask();
      expect(reply.truncated).toBe(true);
      expect(() => JSON.parse(reply.message.calls[0].arguments)).toThrow();
      await ask([user('Go.'), ...answered(reply)]);
      expect(JSON.parse(requests[1].messages[1].calls[0].json).invalid_json).toContain('rm(');
    });

    test('asks again twice after an empty reply, and counts every try', async () => {
      const empty = { text: ' \n', usage: { input: 100, output: 1 } };
      const { ask, requests } = await scripted([empty, empty, { ...empty, text: 'Here.' }, empty, empty, empty], wire);
      expect(await ask()).toMatchObject({ message: { text: 'Here.' }, usage: { input: 300 }, contextTokens: 101 });
      expect(new Set(requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(3);
      await expect(ask()).rejects.toMatchObject({
        kind: 'unavailable',
        message: expect.stringContaining('tool parser'),
        spend: { usage: { input: 300 } },
      });
    });
  },
);

describe.each(DIALECTS)('%s', (dialect) => {
  test('sends a damaged history in a form that the server takes', async () => {
    const { ask, requests } = await scripted([], { dialect });
    const half = '😀'[0];
    const calls = [call('functions.js:0', `{"code":"\\ud83d"}`), call('', '[1]'), call('', '')];
    const history = [user(`Go${half}`), user(' '), assistant('\n', ...calls), user('Wait.'), result('', ' ')];
    await ask([...history, result('functions.js:0', half, { images: [PICTURE] }), assistant('Done.')], {
      system: half,
    });
    const { messages } = requests[0];
    expect(messages.map(({ role }) => role).join()).toBe('user,assistant,tool,tool,tool,user,assistant,user');
    expect(messages.map(({ text }) => text).join()).toMatch(/^Go\uFFFD,,\uFFFD,\(no output\),.*interrupted.*Wait/s);
    expect(JSON.parse(messages[1].calls[0].json)).toEqual({ code: '\uFFFD' });
    expect(messages.filter(({ images }) => images).map(({ role }) => role)).toEqual([
      dialect === 'messages' ? 'tool' : 'user',
    ]);
  });

  test('gives a new id to a call whose id is empty or repeats', async () => {
    const calls = ['', 'same', 'same', 'fresh'].map((id) => ({ id, json: '{}' }));
    const { ask } = await scripted([{ calls }], { dialect });
    const { message } = await ask([user('Go.'), assistant('', call('same')), result('same', 'ok')]);
    const ids = message.calls.map(({ id }) => id);
    expect(new Set([...ids, '', 'same']).size).toBe(6);
    expect(ids[3]).toBe('fresh');
  });

  test('stops at the terminator though the body stays open', async () => {
    const { ask } = await scripted([{ ...say('Whole.'), bend: (events) => [...events, HANG] }], { dialect });
    expect((await ask()).message.text).toBe('Whole.');
  });

  test('keeps a character whole across chunks, and reads CRLF', async () => {
    const sse = (event) => (typeof event === 'string' ? event : `data: ${JSON.stringify(event)}\r\n\r\n`);
    const pause = () => new Promise(setImmediate);
    const bend = (events) => [...Buffer.from(events.map(sse).join(''))].flatMap((byte) => [Buffer.of(byte), pause]);
    const { ask } = await scripted([{ ...say('한😀'), bend }], { dialect });
    expect((await ask()).message.text).toBe('한😀');
  });

  test('sends no tools or system prompt when there are none', async () => {
    const { ask, requests } = await scripted([], { dialect });
    await ask(undefined, { system: '', tools: [] });
    expect(requests[0].raw).not.toMatch(/tools|system|instructions|cache/);
  });

  test('goes on without an image or reasoning that the server refuses', async () => {
    const { ask, requests, events } = await scripted(
      ({ raw, messages }) => {
        if (raw.includes(PICTURE.data)) return refuse(400, 'Could not process image');
        if (raw.includes(THOUGHT)) return refuse(400, 'Invalid `signature` in `thinking` block');
        return messages.length === 1 ? { ...cell('1'), thinking: THOUGHT } : say('Through.');
      },
      { dialect },
    );
    const { message } = await ask();
    const history = [user('Go.'), message, result(message.calls[0].id, 'shown', { images: [PICTURE] })];
    expect((await ask(history)).message.text).toBe('Through.');
    await ask(history);
    expect(requests).toHaveLength(5);
    expect(requests[4].messages[2].text).toContain('An image was left out');
    expect(events.filter(({ type }) => type === 'retry')).toHaveLength(2);
  });
});
