import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as settle } from 'node:timers/promises';
import { Pool } from '../src/pool.js';
import { transaction } from '../src/transaction.js';

const soon = (promise) => Promise.race([promise.catch((error) => error.message), settle('waits')]);

/** Its connections are 1, 2, 3 and so on, and making those in `failing` fails. */
function poolOf(size, failing = []) {
  let made = 0;
  const destroyed = [];
  const create = async () => (failing.includes(++made) ? assert.fail('refused') : made);
  return { destroyed, pool: new Pool({ size, create, destroy: (connection) => destroyed.push(connection) }) };
}

test('aborted waiters are passed over, and the rest keep their order', async () => {
  const { pool } = poolOf(1);
  const requests = [0, 1, 2, 3].map(() => new AbortController());
  const waiting = requests.map(({ signal }) => pool.acquire({ signal }));
  await waiting[0];
  requests[0].abort();
  requests[2].abort(new Error('gone'));
  pool.release(1);
  assert.deepEqual(await Promise.all(waiting.map(soon)), [1, 1, 'gone', 'waits']);
  pool.release(1);
  assert.equal(await soon(waiting[3]), 1);
});

test('an abort before the call or during creation loses nothing', async () => {
  const { pool } = poolOf(1);
  const request = new AbortController();
  const early = pool.acquire({ signal: request.signal });
  request.abort(new Error('gone'));
  assert.equal(await soon(early), 'gone');
  await settle();
  assert.equal(await soon(pool.acquire({ signal: request.signal })), 'gone');
  assert.equal(await soon(pool.acquire()), 1);
});

test('a failed create costs one waiter and no capacity', async () => {
  const { pool } = poolOf(1, [1, 2]);
  assert.deepEqual(await Promise.all([1, 2, 3, 4].map(() => soon(pool.acquire()))), ['refused', 'refused', 3, 'waits']);
});

test('a broken connection makes room for a waiter', async () => {
  const { pool, destroyed } = poolOf(1);
  await pool.acquire();
  const waiting = pool.acquire();
  pool.release(1, { broken: true });
  assert.deepEqual([await soon(waiting), destroyed], [2, [1]]);
});

test('a second release throws', async () => {
  const { pool } = poolOf(1);
  pool.release(await pool.acquire());
  assert.throws(() => pool.release(1));
  assert.deepEqual([await soon(pool.acquire()), await soon(pool.acquire())], [1, 'waits']);
});

test('a transaction releases once, whatever fails', async () => {
  for (const [failing, expected] of [
    [[], 'BEGIN WORK COMMIT release result'],
    [['BEGIN'], 'BEGIN ROLLBACK release BEGIN'],
    [['COMMIT'], 'BEGIN WORK COMMIT ROLLBACK release COMMIT'],
    [['WORK', 'ROLLBACK'], 'BEGIN WORK ROLLBACK destroy WORK'],
  ]) {
    const log = [];
    const query = async (sql) => {
      log.push(sql);
      return failing.includes(sql) ? assert.fail(sql) : 'result';
    };
    const pool = {
      acquire: async () => ({ query }),
      release: (_, how) => log.push(how?.broken ? 'destroy' : 'release'),
    };
    log.push(await soon(transaction(pool, (connection) => connection.query('WORK'))));
    assert.equal(log.join(' '), expected);
  }
});
