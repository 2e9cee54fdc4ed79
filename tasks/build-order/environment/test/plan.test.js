import assert from 'node:assert/strict';
import { test } from 'node:test';
import { plan } from '../src/plan.js';

test('builds only what an edit touches', () => {
  assert.deepEqual(plan('app: a.o b.o\na.o: a.c\nb.o: b.c', 'app', ['b.c']), ['b.o', 'app']);
});

test('builds a shared target once', () => {
  assert.deepEqual(plan('app: lib util\nlib: util\nutil: util.c', 'app', ['util.c']), ['util', 'lib', 'app']);
});
