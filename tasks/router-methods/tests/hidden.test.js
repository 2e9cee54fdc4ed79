import assert from 'node:assert/strict';
import { test } from 'node:test';
import { App } from '../src/app.js';
import { Router } from '../src/router.js';

const say = (body) => () => ({ body, headers: { 'x-route': body } });
const notes = new Router()
  .on('DELETE', '/:id', say('delete'))
  .on('GET', '/:id', say('café'))
  .on('GET', '/new', say('late'));
const app = new App()
  .use(async (_request, next) => {
    const response = await next();
    return { ...response, headers: { ...response.headers, 'x-seen': 'yes' }, body: response.body.toUpperCase() };
  })
  .mount('/api', new Router().mount('/notes', notes))
  .on('post', '/api/notes/new', say('post'))
  .on('HEAD', '/api/notes/big', say('head'))
  .on('OPTIONS', '/api/notes/big', say('options'))
  .on('POST', '/login', say('login'))
  .on('GET', '/broken', () => assert.fail());
const ask = (method, url) => app.handle({ method, url });

test('405 lists the methods of every matching route', async () => {
  const { status, headers } = await ask('PUT', '/api/notes/new');
  assert.deepEqual([status, headers.allow, headers['x-seen']], [405, 'DELETE, GET, HEAD, OPTIONS, POST', 'yes']);
  assert.equal((await ask('PUT', '/api/notes/big')).headers.allow, 'DELETE, GET, HEAD, OPTIONS');
});

test('OPTIONS is answered, unless a route has it', async () => {
  const { status, headers, body } = await ask('OPTIONS', '/login');
  assert.deepEqual([status, headers.allow, headers['x-seen'], body], [204, 'OPTIONS, POST', 'yes', '']);
  assert.equal((await ask('OPTIONS', '/api/notes/big')).body, 'OPTIONS');
});

test('HEAD is GET without the body', async () => {
  const get = await ask('GET', '/api/notes/new');
  assert.deepEqual([get.body, get.headers['content-length']], ['CAFÉ', '5']);
  assert.deepEqual(await ask('HEAD', '/api/notes/new'), { ...get, body: '' });
});

test('a HEAD route wins over an earlier GET route', async () => {
  const { headers, body } = await ask('HEAD', '/api/notes/big');
  assert.deepEqual([headers['x-route'], body], ['head', '']);
});

test('errors have no body under HEAD', async () => {
  for (const [url, expected] of [
    ['/none', 404],
    ['/login', 405],
    ['/broken', 500],
  ]) {
    const { status, body } = await ask('HEAD', url);
    assert.deepEqual([status, body], [expected, '']);
  }
});

test('an unknown path is 404 for every method', async () => {
  for (const method of ['GET', 'OPTIONS', 'PUT']) assert.equal((await ask(method, '/api/notes')).status, 404);
});
