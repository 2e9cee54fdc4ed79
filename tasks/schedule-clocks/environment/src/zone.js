export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

/** How far the clocks of `timeZone` are ahead of UTC at `instant`, in milliseconds. */
export function offsetAt(timeZone, instant) {
  const parts = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).formatToParts(instant);
  const name = parts.find(({ type }) => type === 'timeZoneName').value;
  const [, hours = 0, minutes = 0] = /GMT(?:([+-]\d+):(\d+))?/.exec(name);
  return (Number(hours) * 60 + Number(minutes)) * MINUTE;
}
