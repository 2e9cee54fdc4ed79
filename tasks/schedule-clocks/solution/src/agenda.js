import { nextRun } from './schedule.js';

export function agenda(jobs, from, to) {
  const runs = [];
  for (const job of jobs) {
    for (let time = nextRun(job, from); time <= to; ) {
      runs.push({ name: job.name, time });
      time = nextRun(job, time);
    }
  }
  return runs.sort((a, b) => a.time - b.time);
}
