export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

/** How far the clocks of `timeZone` are ahead of UTC at `instant`, in milliseconds. */
export function offsetAt(timeZone, instant) {
  const parts = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).formatToParts(instant);
  const name = parts.find(({ type }) => type === 'timeZoneName').value;
  const [, sign, hours = 0, minutes = 0] = /GMT(?:([+-])(\d+):(\d+))?/.exec(name);
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE;
}

/** When the clocks first show `local`. A time that they skip is read with the offset from before the jump. */
export function instantOf(timeZone, local) {
  const readings = [-DAY, DAY].map((shift) => local - offsetAt(timeZone, local + shift));
  return readings.find((instant) => instant + offsetAt(timeZone, instant) === local) ?? readings[0];
}
