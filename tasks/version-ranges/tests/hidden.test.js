import assert from 'node:assert/strict';
import { test } from 'node:test';
import { satisfies } from '../src/range.js';
import { resolve } from '../src/resolve.js';
import { compare } from '../src/version.js';

function check(range, allowed, refused) {
  for (const version of allowed.split(' ')) assert.equal(satisfies(version, range), true, `${version} in ${range}`);
  for (const version of refused.split(' ')) assert.equal(satisfies(version, range), false, `${version} in ${range}`);
}

test('prereleases are ordered', () => {
  const order = ['0.9.0', ...'2 10 1e1 Z a a.1 a.9 a.11 a.b a-b b'.split(' ').map((tag) => `1.0.0-${tag}`), '1.0.0'];
  for (const [i, a] of order.entries()) {
    for (const [j, b] of order.entries()) assert.ok(Math.sign(compare(a, b)) === Math.sign(i - j), `${a} against ${b}`);
  }
});

test('tilde', () => {
  check('~1.2.3', '1.2.3 1.2.10', '1.2.2 1.3.0 2.2.3');
  check('~0.0.3', '0.0.3 0.0.9', '0.1.0');
});

test('caret', () => {
  check('^1.2.3', '1.2.3 1.10.0', '1.2.2 2.0.0');
  check('^0.2.3', '0.2.9', '0.3.0 1.2.3');
  check('^0.0.3', '0.0.3', '0.0.4 0.1.3');
  check('^0.0.0', '0.0.0', '0.0.1');
});

test('alternatives', () => {
  check('^1.0.0 <1.5.0||3.0.0 || >4.0.0', '1.4.9 3.0.0 4.0.1', '1.5.0 2.0.0 4.0.0');
});

test('a prerelease must be asked for', () => {
  check('^1.2.3-beta.2', '1.2.3-beta.2 1.2.3-rc 1.2.3 1.4.0', '1.2.3-beta.1 1.2.4-rc 2.0.0-rc');
  check('>=1.0.0 || =1.5.0-a', '1.5.0-a', '1.5.0-b');
  check('>=1.0.0 <2.0.0-rc', '2.0.0-beta', '1.5.0-beta 2.0.0');
});

test('malformed input throws', () => {
  for (const range of ['', '^1.2', '1.0.0 ||', '1.0.0 || ~x', '^^1.0.0', '1.0.0 | 2.0.0']) {
    assert.throws(() => satisfies('1.0.0', range), TypeError, range);
  }
  for (const version of ['1.0.0-', '1.0.0-a..b', '1.0.0-a_b'])
    assert.throws(() => compare(version, '1.0.0'), TypeError);
});

test('resolve passes over prereleases that nobody asked for', () => {
  const versions = ['1.0.0', '1.1.0-rc.10', '1.1.0-rc.9'];
  assert.deepEqual(resolve({ a: versions, b: versions }, { a: ['^1.0.0'], b: ['~1.1.0-rc.1'] }), {
    a: '1.0.0',
    b: '1.1.0-rc.10',
  });
});
