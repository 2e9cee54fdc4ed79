import { stripVTControlCharacters } from 'node:util';

const CLUES = 15;

/** Lines of two runs are the same line if they differ only in times, addresses, ids and temporary folders. */
const shapeOf = (line) =>
  line
    .replace(/\/(?:tmp|var\/folders)\/\S+/g, 'PATH')
    .replace(/duration_ms.*|\b\d+(?:\.\d+)? ?[mµn]?s\b/g, '#')
    .replace(/\b\d[\d:.T-]{4,}Z?|\b(?:0x)?[\da-f]{8,}\b/gi, '#');

function linesOf(output) {
  const lines = output.split(/\r?\n/).map((line) => line.trim().slice(0, 300));
  return new Map(lines.filter(Boolean).map((line) => [shapeOf(line), line]));
}

export default async function findFlaky(command, { runs = 20, parallel = 1, timeout = 120, seconds = 150 } = {}) {
  if (![runs, parallel].every((n) => Number.isInteger(n) && n > 0)) {
    throw new RangeError('runs and parallel are whole numbers above 0.');
  }
  const deadline = Date.now() + seconds * 1000;
  const [inPasses, inFailures] = [new Set(), new Map()];
  let [started, failures, sample] = [0, 0, undefined];

  async function repeat() {
    do {
      const { ok, stdout, stderr } = await sh(command, { timeout, env: { CI: 'true', RUN: String(++started) } });
      const output = stripVTControlCharacters(`${stdout}\n${stderr}`).trim();
      for (const [shape, line] of linesOf(output)) {
        if (ok) inPasses.add(shape);
        else inFailures.set(shape, { line, runs: (inFailures.get(shape)?.runs ?? 0) + 1 });
      }
      if (!ok) [failures, sample] = [failures + 1, output.slice(-2000)];
    } while (started < runs && Date.now() < deadline);
  }
  await Promise.all(Array.from({ length: Math.min(parallel, runs) }, repeat));

  const verdict = failures === 0 ? 'never failed' : failures === started ? 'always fails' : 'flaky';
  const clues =
    verdict === 'flaky' ? [...inFailures].flatMap(([shape, clue]) => (inPasses.has(shape) ? [] : clue)) : [];
  return { verdict, runs: started, failures, clues: clues.sort((a, b) => b.runs - a.runs).slice(0, CLUES), sample };
}
