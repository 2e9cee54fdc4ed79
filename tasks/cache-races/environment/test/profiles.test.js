import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Profiles } from '../src/profiles.js';

test('reads a profile once', async () => {
  let reads = 0;
  const profiles = new Profiles({ read: async () => ++reads });
  assert.deepEqual(await Promise.all([profiles.find(1), profiles.find(1)]), [1, 1]);
  assert.equal(await profiles.find(1), 1);
});

test('tries again after a failure', async () => {
  let reads = 0;
  const profiles = new Profiles({
    read: () => (reads++ ? Promise.resolve('back') : Promise.reject(new Error('down'))),
  });
  await assert.rejects(profiles.find(1), /down/);
  assert.equal(await profiles.find(1), 'back');
});
