import assert from 'node:assert/strict';
import { test } from 'node:test';
import { App } from '../src/app.js';

const app = new App().on('GET', '/notes/:id', ({ params }) => ({ body: `Note ${params.id}` }));

test('routes by path', async () => {
  assert.equal((await app.handle({ method: 'GET', url: '/notes/7?full' })).body, 'Note 7');
  assert.equal((await app.handle({ method: 'GET', url: '/other' })).status, 404);
});

test('refuses another method', async () => {
  assert.equal((await app.handle({ method: 'PUT', url: '/notes/7' })).status, 405);
});
