import { expect, test } from 'vitest';
import { say } from '../support/endpoint.js';
import { assistant, call, result, scripted, user } from './support.js';

const DONE = 'data: [DONE]\n\n';
const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const streaming = (...events) => ({ bend: () => events });
const piece = (index, id, name, json, rest) =>
  chunk({ tool_calls: [{ index, id, function: { name, arguments: json }, ...rest }] });
const _ = undefined;

test.each([
  ['no index', [piece(_, 'a', 'js', '{"n"'), piece(_, _, _, ':1}'), piece(_, 'b', 'js', '{"n":2}')]],
  ['two ids at one index', [piece(0, 'a', 'js', '{"n":1}'), piece(0, 'b', 'js', '{"n"'), piece(0, _, _, ':2}')]],
  ['a remainder at a new index', [piece(0, 'a', 'js', '{"n"'), piece(1, _, _, ':1}'), piece(2, 'b', 'js', '{"n":2}')]],
  [
    'interleaved pieces',
    [piece(0, 'a', 'js', '{"n"'), piece(1, 'b', 'js', '{"n"'), piece(0, '', '', ':1}'), piece(1, _, _, ':2}')],
  ],
  ['id and name repeated', [piece(0, 'a', 'js', '{"n"'), piece(0, 'a', 'js', ':1}'), piece(1, 'b', 'js', '{"n":2}')]],
  ['a new id on each piece', [piece(0, 'a', 'js', '{"n"'), piece(0, 'x', _, ':1}'), piece(1, 'b', 'js', '{"n":2}')]],
  ['one id for all calls', [piece(0, 'a', 'js', '{"n":1}'), piece(1, 'a', 'js', '{"n"'), piece(1, 'a', _, ':2}')]],
  ['no ids', [piece(0, _, 'js', '{"n":1}'), piece(1, _, 'js', '{"n":2}')]],
  ['no ids and one index', [piece(0, '', 'js', '{"n":1}'), piece(0, '', 'js', '{"n":2}')]],
  ['the name after the id', [piece(0, 'a', 'js', '{"n":1}'), piece(1, 'b', _, ''), piece(1, _, 'js', '{"n":2}')]],
  ['objects for arguments', [piece(0, 'a', 'js', { n: 1 }), piece(1, 'b', 'js', { n: 2 })]],
])('streamed calls with %s come apart rightly', async (_name, pieces) => {
  const { ask } = await scripted([streaming({ choices: [] }, ...pieces, chunk({}, 'stop'), DONE)]);
  const { calls } = (await ask()).message;
  expect(calls.map((each) => each.name + each.arguments)).toEqual(['js{"n":1}', 'js{"n":2}']);
});

test.each([
  ['a reason and no terminator', [chunk({ content: 'Hi' }, 'stop')]],
  ['a terminator and no reason', [chunk({ content: 'Hi' }), DONE]],
  ['content in parts', [chunk({ content: [{ thinking: [{ text: 'Hm' }] }, { text: 'Hi' }] }), DONE]],
])('a stream with %s is whole', async (_name, events) => {
  const { ask } = await scripted([streaming(...events)]);
  expect((await ask()).message.text).toBe('Hi');
});

test('a plain answer to a request for a stream is read, and one with no choices is asked for again', async () => {
  const plain = (choices) => ({ status: 200, body: { choices } });
  const { ask } = await scripted([plain([]), plain([{ message: { content: 'Hi' } }])]);
  expect((await ask()).message.text).toBe('Hi');
});

test("OpenRouter's reasoning details and Gemini's signatures go back whole", async () => {
  const detail = (fields) => chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
  const extra_content = { google: { thought_signature: 'sig' } };
  const pieces = [detail({ text: 'One ' }), detail({ text: 'two.' }), detail({ signature: 'signed' })];
  const { ask, requests } = await scripted([streaming(...pieces, piece(0, 'a', 'js', '{}', { extra_content }), DONE)]);
  await ask([user('Go.'), (await ask()).message, result('a', 'ok')]);
  expect(requests[1].body.messages[2]).toMatchObject({
    reasoning_details: [{ text: 'One two.', signature: 'signed' }],
    tool_calls: [{ extra_content }],
  });
});

test.each([
  [
    { prompt_tokens: 100, completion_tokens: 5, prompt_cache_hit_tokens: 80 },
    { input: 20, cacheRead: 80, output: 5 },
  ],
  [
    { prompt_tokens: 100, completion_tokens: 5, total_tokens: 150 },
    { input: 100, output: 50 },
  ],
])('usage %j is read', async (usage, counts) => {
  const { ask } = await scripted([streaming(chunk({ content: 'Hi' }), { choices: [], usage }, DONE)]);
  expect((await ask()).usage).toMatchObject(counts);
});

test("a model gets its own odd ids back, and not another's", async () => {
  const { ask, requests } = await scripted(() => say('ok'));
  const odd = assistant('', call('functions.js:0'));
  for (const model of ['test', 'other']) await ask([user('Go.'), { ...odd, model }, result('functions.js:0', '')]);
  expect(requests.map(({ messages }) => messages[2].callId)).toEqual(['functions.js:0', 'c00000000']);
});
