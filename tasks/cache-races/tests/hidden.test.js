import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as settle } from 'node:timers/promises';
import { LoadingCache } from '../src/cache.js';

/** A cache whose loads end when the test says so. */
function manual(options) {
  const loads = [];
  const load = () => new Promise((resolve, reject) => loads.push({ resolve, reject }));
  return { loads, cache: new LoadingCache({ load, ...options }) };
}

test('a load from before an invalidation is neither shared nor cached, in either order of arrival', async () => {
  for (const drop of ['invalidate', 'clear']) {
    for (const order of [
      [0, 1],
      [1, 0],
    ]) {
      const { cache, loads } = manual();
      const gets = [cache.get('k')];
      await settle();
      cache[drop]('k');
      gets.push(cache.get('k'));
      await settle();
      assert.equal(loads.length, 2);
      for (const index of order) {
        loads[index].resolve(index);
        await settle();
        gets.push(cache.get('k'));
      }
      assert.deepEqual(await Promise.all(gets), [0, 1, 1, 1]);
    }
  }
});

test('set wins over a load in flight', async () => {
  const { cache, loads } = manual();
  const early = cache.get('k');
  await settle();
  cache.set('k', 'new');
  loads[0].resolve('old');
  assert.deepEqual([await early, await cache.get('k')], ['old', 'new']);
});

test('an old load that fails leaves the new one shared', async () => {
  const { cache, loads } = manual();
  const early = assert.rejects(cache.get('k'), /down/);
  await settle();
  cache.invalidate('k');
  cache.get('k');
  loads[0].reject(new Error('down'));
  await early;
  cache.get('k');
  await settle();
  assert.equal(loads.length, 2);
});

test('a loader that throws is tried again, and undefined is cached', async () => {
  let calls = 0;
  const cache = new LoadingCache({ load: () => assert.ok(calls++, 'down') });
  await assert.rejects(cache.get('k'), /down/);
  assert.deepEqual([await cache.get('k'), await cache.get('k'), calls], [undefined, undefined, 2]);
});

test('storing counts as use', async () => {
  const cache = new LoadingCache({ capacity: 2, load: () => 'loaded' });
  for (const key of 'abac') cache.set(key, key);
  assert.deepEqual([await cache.get('a'), await cache.get('b')], ['a', 'loaded']);
});

test('values expire', async () => {
  let time = 0;
  const cache = new LoadingCache({ ttl: 10, now: () => time, load: () => time });
  await cache.get('k');
  time = 9;
  assert.equal(await cache.get('k'), 0);
  time = 11;
  assert.equal(await cache.get('k'), 11);
});
