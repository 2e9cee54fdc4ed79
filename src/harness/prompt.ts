import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { messageOf } from '../common/errors.ts';
import { clip, count, paragraphs } from '../common/text.ts';
import { API_NAMES, descriptionOf, type Entry, KINDS, keyOf, readSource } from './entry.ts';
import type { Ranker } from './rank.ts';
import type { Kind } from './types.ts';

/** Characters. Prompt notes have a budget of their own, so that no number of memories can push out a standing rule. */
export const BUDGET = { instructions: 32_000, notes: 6000, others: 8000 };
const SHOWN = { prompt: 3000, memory: 600, subagent: 400, skill: 400 };
const HEADINGS: Record<Kind, string> = {
  prompt: '## Prompt notes',
  memory: '## Memory',
  subagent: '## Subagents\nStart one with `rlm(task, {subagent: NAME})`.',
  skill: '## Skills\n`await rlm.harness.readSkill(NAME)` says how to use one.',
};

function lineOf(entry: Entry): string {
  const { kind, name, body } = entry;
  if (kind === 'skill' || kind === 'subagent') return `- ${name}: ${descriptionOf(entry, SHOWN[kind])}`;
  const text = body || descriptionOf(entry);
  const more = text.length > SHOWN[kind] ? `… (the rest: rlm.harness.read${API_NAMES[kind]}('${name}'))` : '';
  return `- ${name}: ${text
    .slice(0, SHOWN[kind])
    .toWellFormed()
    .replace(/\n(?=.)/g, '\n  ')}${more}`;
}

interface Ranking {
  task: string;
  ranker: Ranker;
  uses: ReadonlyMap<string, number>;
}

/** Rank decides what is shown and never its order, so the text changes as seldom as it can. */
function choose(entries: Entry[], budget: number, { task, ranker, uses }: Ranking): { entry: Entry; line: string }[] {
  const rows = entries.map((entry) => ({ entry, line: lineOf(entry) }));
  if (rows.reduce((size, { line }) => size + line.length + 1, 0) <= budget) return rows;
  const scores = ranker.scores(entries, task).map((relevance, index) => {
    const entry = entries[index] as Entry;
    // All else being equal, a tool that the model cannot guess at is worth more than one more fact.
    const standing = (entry.kind === 'memory' ? 0 : 0.2) + (entry.scope === 'builtin' ? 0.1 : 0);
    return relevance + Math.log10(1 + (uses.get(keyOf(entry)) ?? 0)) / 2 + standing;
  });
  let room = budget;
  return rows
    .map((row, index) => ({ ...row, score: scores[index] as number }))
    .sort((a, b) => b.score - a.score)
    .filter(({ line }) => {
      const fits = line.length < room;
      if (fits) room -= line.length + 1;
      return fits;
    });
}

export function entriesSection(entries: Entry[], ranking: Ranking): string {
  const notes = entries.filter(({ kind }) => kind === 'prompt');
  const others = entries.filter(({ kind }) => kind !== 'prompt');
  const shown = [...choose(notes, BUDGET.notes, ranking), ...choose(others, BUDGET.others, ranking)];
  const sections = KINDS.map((kind) => {
    const lines = shown.flatMap(({ entry, line }) => (entry.kind === kind ? line : [])).sort();
    return lines.length > 0 && [HEADINGS[kind], ...lines].join('\n');
  });
  const left = entries.length - shown.length;
  const rest = `${left} more ${left === 1 ? 'entry is' : 'entries are'} not shown: use \`await rlm.harness.search(query)\`.`;
  return paragraphs(...sections, left > 0 && rest);
}

/** The repository's root and each folder down to `cwd`. Outside a repository, `cwd` alone. */
export function instructionFolders(cwd: string): string[] {
  const folders = [cwd];
  for (let folder = cwd; !existsSync(join(folder, '.git')); folders.unshift(folder)) {
    if (dirname(folder) === folder) return [cwd];
    folder = dirname(folder);
  }
  return folders;
}

export const INSTRUCTION_FILES = ['AGENTS.md', 'CLAUDE.md'];

export function instructionsSection(cwd: string, onProblem: (text: string) => void): string {
  const read = (path: string): { path: string; text: string }[] => {
    try {
      const text = readSource(path)?.replace(/\r\n?/g, '\n').trim();
      return text ? [{ path: relative(cwd, path), text }] : [];
    } catch (error) {
      onProblem(`${path} is not loaded: ${messageOf(error)}.`);
      return [];
    }
  };
  const files = instructionFolders(cwd).flatMap((folder) =>
    INSTRUCTION_FILES.flatMap((name) => read(join(folder, name))).slice(0, 1),
  );
  let room = BUDGET.instructions;
  for (const [index, file] of files.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = Math.floor(room / (files.length - index));
    if (file.text.length > share) onProblem(`The prompt shows only ${count(share, 'character')} of ${file.path}.`);
    room -= Math.min(share, file.text.length);
    file.text = clip(file.text, share, `read('${file.path}') has them`);
  }
  return paragraphs(...files.map(({ path, text }) => `## Instructions from ${path}\n${text}`));
}
