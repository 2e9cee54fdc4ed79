import type { Entry } from './entry.ts';
import { fieldOf } from './front-matter.ts';

const FILLER = new Set(
  'a an and are as at be by do for from how i if in is it of on or that the this to use we when with you'.split(' '),
);
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+/gu;

/** The distinct words of a text, folded so that "Refunds" meets "refund" and "parseDate" meets "dates". */
export function termsOf(text: string): Set<string> {
  const spaced = text.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase();
  const isAscii = !/[^\0-\x7f]/.test(spaced);
  // Compiling the Unicode pattern would cost every start more than the ranking itself.
  const words = new Set(isAscii ? spaced.match(/[a-z\d]+/g) : spaced.normalize().match(WORD));
  const terms = new Set<string>();
  for (const word of words) if (!FILLER.has(word)) terms.add(word.replace(/(?<=...)(?:ing|ed|es|e|(?<!s)s)$/, ''));
  return terms;
}

/** Scores entries against a query. An entry's words are worked out once for each version of its file. */
export class Ranker {
  private readonly words = new WeakMap<Entry, { title: Set<string>; all: Set<string> }>();

  /** Rare words count for more, as do words in a name, and long entries are not favoured. 0 is no match. */
  scores(entries: Entry[], query: string): number[] {
    const wanted = termsOf(query);
    const holders = new Map<string, number>();
    const matches = entries.map((entry) => {
      const words = this.wordsOf(entry);
      const [few, many] = wanted.size < words.all.size ? [wanted, words.all] : [words.all, wanted];
      const shared = [...few].filter((term) => many.has(term));
      for (const term of shared) holders.set(term, (holders.get(term) ?? 0) + 1);
      return { shared, ...words };
    });
    return matches.map(({ shared, title, all }) => {
      const weight = (term: string): number =>
        Math.log(1 + entries.length / (holders.get(term) ?? 1)) * (title.has(term) ? 2 : 1);
      return shared.reduce((sum, term) => sum + weight(term), 0) / Math.log10(10 + all.size);
    });
  }

  private wordsOf(entry: Entry): { title: Set<string>; all: Set<string> } {
    const words = this.words.get(entry) ?? {
      title: termsOf(entry.name),
      all: termsOf(`${entry.name} ${fieldOf(entry, 'description') ?? ''} ${entry.body}`),
    };
    this.words.set(entry, words);
    return words;
  }
}
