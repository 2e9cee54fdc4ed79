import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as settle } from 'node:timers/promises';
import { Pool } from '../src/pool.js';

test('uses a connection again', async () => {
  const pool = new Pool({ size: 2, create: async () => ({}) });
  const first = await pool.acquire();
  pool.release(first);
  assert.equal(await pool.acquire(), first);
});

test('an aborted waiter takes no connection', async () => {
  const pool = new Pool({ size: 1, create: async () => ({}) });
  const only = await pool.acquire();
  const request = new AbortController();
  const waiting = pool.acquire({ signal: request.signal });
  request.abort();
  await assert.rejects(waiting);
  pool.release(only);
  assert.equal(await Promise.race([pool.acquire(), settle('hangs')]), only);
});
