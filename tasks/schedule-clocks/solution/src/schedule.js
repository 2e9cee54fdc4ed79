import { DAY, instantOf, MINUTE, offsetAt } from './zone.js';

function timeOfDay(at) {
  const match = /^([01]\d|2[0-3]):([0-5]\d)$/.exec(at);
  if (!match) throw new RangeError(`Not a time of day: ${at}`);
  return (match[1] * 60 + Number(match[2])) * MINUTE;
}

/** `job` is `{ at: 'HH:MM', zone, days }`. Without `days` it runs every day. */
export function nextRun({ at, zone, days = [0, 1, 2, 3, 4, 5, 6] }, after) {
  const offset = offsetAt(zone, after);
  const today = Math.floor((after.getTime() + offset) / DAY) * DAY;
  for (let ahead = -1; ahead <= 7; ahead++) {
    const local = today + ahead * DAY + timeOfDay(at);
    const run = new Date(instantOf(zone, local));
    if (run > after && days.includes(new Date(local).getUTCDay())) return run;
  }
  throw new RangeError('The job runs on no day');
}
