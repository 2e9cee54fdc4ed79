import { type Options, type Program, parse } from 'acorn';

const OPTIONS: Options = {
  ecmaVersion: 'latest',
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
  preserveParens: true,
};

/** `new Set<string>(list)` is valid JavaScript too, but nobody means the two comparisons. */
const TYPE_ARGUMENTS = /\w<[\w\s,.|<>[\]]{1,200}>\(/;
const FINAL_OBJECT = /(^|;)(\s*)(\{\s*(?:[\w$]+\s*[:,}]|\.\.\.|["'][^\n"']*["']\s*:)[\s\S]*\})[\s;]*$/;

export interface Parsed {
  /** JavaScript, with the lines of the cell. */
  source: string;
  program: Program;
}

export class CellSyntaxError extends SyntaxError {
  constructor(
    message: string,
    readonly line: number,
    readonly column: number,
  ) {
    super(message);
  }
}

const parsed = (source: string): Parsed => ({ source, program: parse(source, OPTIONS) });

export async function parseCell(cell: string): Promise<Parsed> {
  const code = cell.replace(/^\uFEFF?#!.*/, '');
  const attempts: (() => Parsed | Promise<Parsed>)[] = [
    () => parsed(code),
    async () => parsed((await import('./typescript.ts')).stripTypes(code, true)),
  ];
  if (TYPE_ARGUMENTS.test(code)) attempts.reverse();
  if (/\}[\s;]*$/.test(code.slice(-20)) && FINAL_OBJECT.test(code)) {
    try {
      return parsed(code.replace(FINAL_OBJECT, '$1$2($3)'));
    } catch {
      // It is a block after all.
    }
  }

  const errors: CellSyntaxError[] = [];
  for (const attempt of attempts) {
    try {
      return await attempt();
    } catch (error) {
      errors.push(located(error));
    }
  }
  // The parser that got further knew the language.
  throw errors.reduce((a, b) => ((b.line - a.line || b.column - a.column - 1) > 0 ? b : a));
}

function located(error: unknown): CellSyntaxError {
  const { message, loc } = error as Error & { loc?: { line: number; column: number } };
  return new CellSyntaxError(message.replace(/ \(\d+:\d+\)$/, ''), loc?.line ?? 0, loc?.column ?? 0);
}
