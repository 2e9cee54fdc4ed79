import { UsageError } from './errors.js';

const DAY = 86_400_000;
const dayOf = (time) => new Date(time).toJSON()?.slice(0, 10);

export function parseDate(text = '', today) {
  const date = /^\+\d+$/.test(text) ? dayOf(Date.parse(today) + Number(text) * DAY) : text;
  if (!/^\d{4}-\d\d-\d\d$/.test(date) || dayOf(Date.parse(date)) !== date) throw new UsageError(`Not a date: ${text}`);
  return date;
}
