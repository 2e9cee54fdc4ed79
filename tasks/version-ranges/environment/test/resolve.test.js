import assert from 'node:assert/strict';
import { test } from 'node:test';
import { resolve } from '../src/resolve.js';

const registry = { pad: ['1.2.0', '1.10.0', '2.0.0', '1.9.0'] };

test('picks the latest version that fits', () => {
  assert.deepEqual(resolve(registry, { pad: ['>=1.2.0', '<2.0.0'] }), { pad: '1.10.0' });
});

test('knows the caret', () => {
  assert.deepEqual(resolve(registry, { pad: ['^1.2.0'] }), { pad: '1.10.0' });
});
