import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agenda } from '../src/agenda.js';
import { nextRun } from '../src/schedule.js';

process.env.TZ = 'Asia/Tokyo';

const short = (date) => date.toISOString().slice(0, 16);
const next = (zone, at, after, days) => short(nextRun({ at, zone, days }, new Date(`${after}Z`)));

test('the local time holds across both changes', () => {
  assert.equal(next('Europe/Berlin', '09:00', '2021-03-27T08:00'), '2021-03-28T07:00');
  assert.equal(next('America/New_York', '09:00', '2021-11-06T13:00'), '2021-11-07T14:00');
});

test('a skipped time runs later by the jump', () => {
  assert.equal(next('Europe/Berlin', '02:30', '2021-03-27T12:00'), '2021-03-28T01:30');
  assert.equal(next('America/New_York', '02:30', '2021-03-14T07:10'), '2021-03-14T07:30');
  assert.equal(next('Australia/Lord_Howe', '02:15', '2021-10-02T00:00'), '2021-10-02T15:45');
});

test('a repeated time runs once', () => {
  assert.equal(next('Europe/Berlin', '02:30', '2021-10-30T12:00'), '2021-10-31T00:30');
  assert.equal(next('Europe/Berlin', '02:30', '2021-10-31T01:10'), '2021-11-01T01:30');
  assert.equal(next('America/New_York', '01:30', '2021-11-07T05:30'), '2021-11-08T06:30');
});

test('weekdays are those of the zone', () => {
  assert.equal(next('Pacific/Auckland', '08:00', '2021-06-01T00:00', [1]), '2021-06-06T20:00');
  assert.equal(next('America/Los_Angeles', '22:00', '2021-06-05T05:00', [5]), '2021-06-12T05:00');
});

test('zones with part of an hour, on both sides of UTC', () => {
  assert.equal(next('Asia/Kathmandu', '09:00', '2021-01-10T00:00'), '2021-01-10T03:15');
  assert.equal(next('America/St_Johns', '09:00', '2021-01-10T00:00'), '2021-01-10T12:30');
});

test('the agenda follows the change', () => {
  const jobs = [
    { name: 'daily', at: '09:00', zone: 'Europe/Berlin' },
    { name: 'weekly', at: '07:30', zone: 'UTC', days: [0] },
  ];
  const runs = agenda(jobs, new Date('2021-03-26T08:00Z'), new Date('2021-03-29T07:00Z'));
  assert.deepEqual(
    runs.map(({ name, time }) => `${name} ${short(time)}`),
    ['daily 2021-03-27T08:00', 'daily 2021-03-28T07:00', 'weekly 2021-03-28T07:30', 'daily 2021-03-29T07:00'],
  );
});
