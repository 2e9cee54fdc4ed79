import assert from 'node:assert/strict';
import { test } from 'node:test';
import { nextRun } from '../src/schedule.js';

const next = (after) => nextRun({ at: '09:00', zone: 'Europe/Berlin' }, new Date(after)).toISOString();

test('runs at the local time', () => {
  assert.equal(next('2021-01-10T12:00Z'), '2021-01-11T08:00:00.000Z');
});

test('follows the clocks into summer time', () => {
  assert.equal(next('2021-03-27T12:00Z'), '2021-03-28T07:00:00.000Z');
});
