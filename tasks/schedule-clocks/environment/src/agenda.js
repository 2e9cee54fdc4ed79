import { nextRun } from './schedule.js';
import { DAY } from './zone.js';

export function agenda(jobs, from, to) {
  const runs = [];
  for (const job of jobs) {
    for (let time = nextRun(job, from); time <= to; ) {
      runs.push({ name: job.name, time });
      time = job.days ? nextRun(job, time) : new Date(time.getTime() + DAY);
    }
  }
  return runs.sort((a, b) => a.time - b.time);
}
