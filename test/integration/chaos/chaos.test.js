// Strikes real runs at random moments. A long run: CHAOS_ROUNDS=200 CHAOS_SEED=7 npx vitest run chaos
// The seed fixes each round's fault and its share of a phase. The exact instruction that it hits is up to the scheduler.
import { createHash } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { BREAKS, Round } from './round.js';

const ROUNDS = Number(process.env.CHAOS_ROUNDS ?? 5);
const SEED = process.env.CHAOS_SEED ?? '1';

const PHASES = ['start', 'reply', 'cell', 'subagent', 'compaction', 'gates', 'refinement', 'second check', 'end'];
const AIMS = {
  host: PHASES,
  kernel: PHASES.slice(0, -1),
  subagent: ['subagent', 'refinement'],
  stream: ['reply', 'subagent', 'compaction', 'refinement'],
};
const TURNS = ['host', 'kernel', 'host', 'subagent', 'host', 'stream'];

function planOf(number) {
  const draw = (what) => createHash('sha256').update(`${SEED} ${number} ${what}`).digest().readUInt32BE() / 2 ** 32;
  const pick = (what, items) => items[Math.floor(draw(what) * items.length)];
  const faultOf = (target, nth) => ({
    target,
    phase: pick(`phase ${nth}`, AIMS[target]),
    share: draw(`share ${nth}`),
    how: pick('break', Object.keys(BREAKS)),
  });
  return {
    number,
    dialect: pick('dialect', ['chat', 'responses', 'messages']),
    git: pick('git', [true, false]),
    resumeWith: pick('prompt', ['Go on.', '']),
    fault: faultOf(TURNS[number % TURNS.length], 1),
    strikeAgain: draw('again') < 0.3 ? draw('moment') : undefined,
  };
}

const landings = {};
let usual;

afterAll(() => {
  if (process.env.CHAOS_ROUNDS) console.table(landings);
});

function note(target, phase) {
  landings[phase] ??= {};
  landings[phase][target] = (landings[phase][target] ?? 0) + 1;
}

test('left alone, the job passes through every phase', async () => {
  const round = await Round.open({ dialect: 'chat', git: true });
  usual = (await round.run()).spent;
  const log = round.checkFinished();
  expect(log.filter(({ type }) => type === 'gates')).toMatchObject([
    { verdict: 'failed' },
    { verdict: 'passed', withOriginals: [{ passed: true }] },
  ]);
  expect(log.filter(({ type }) => type === 'compaction' || type === 'refinement')).toMatchObject([
    { type: 'compaction' },
    { applied: true },
  ]);
});

for (const plan of Array.from({ length: ROUNDS }, (_, number) => planOf(number))) {
  const { number, dialect, fault, resumeWith, strikeAgain } = plan;
  test(`seed ${SEED}, round ${number}: ${fault.target} in ${fault.phase}, over ${dialect}`, async () => {
    let round, struck;
    // A run that was quicker than usual may end before its fault is due. It is then played again, and struck earlier.
    for (let after = fault.share * (usual[fault.phase] ?? 0); !struck?.landed; after /= 3) {
      round = await Round.open(plan);
      struck = await round.run({ fault: { ...fault, after } });
    }
    note(fault.target, struck.landed);
    if (fault.target === 'stream') expect(struck.events.map(({ type }) => type)).toContain('retry');
    if (!struck.killed) round.checkFinished();
    else if (strikeAgain !== undefined) {
      const again = { target: 'host', after: strikeAgain * 2 * usual.start };
      if ((await round.run({ fault: again, prompt: resumeWith })).landed) note('host', 'resuming');
    }
    await round.run({ prompt: resumeWith });
    round.checkFinished();
  });
}
