// Node's module hooks, for the project's own files: fresh after an edit, TypeScript, and JSON without ceremony.
import { readFileSync } from 'node:fs';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import type { MessagePort } from 'node:worker_threads';
import { codeOf, messageOf } from '../common/errors.ts';

export interface HookData {
  generation: Int32Array;
  reports: MessagePort;
  cellUrl: string;
}

export interface Loaded {
  path: string;
  text: string;
}

const NOT_FOUND = ['ERR_MODULE_NOT_FOUND', 'ERR_UNSUPPORTED_DIR_IMPORT'];
const ONLY_IN_MODULES = /import statement outside|token 'export'|'import\.meta' outside|await is only valid/;
const KERNEL_URL = `${dirname(import.meta.url)}/`;

let data: HookData;

export const initialize: InitializeHook<HookData> = (given) => {
  data = given;
};

const isOwn = (url: string): boolean =>
  url.startsWith('file:') && !url.includes('/node_modules/') && !url.startsWith(KERNEL_URL);

/** The files that TypeScript lets a specifier stand for. */
const alternativesTo = (specifier: string): string[] => [
  specifier.replace(/\.(m?)js$/, '.$1ts'),
  ...['.ts', '.js', '/index.ts', '/index.js'].map((ending) => specifier + ending),
];

export const resolve: ResolveHook = async (specifier, context, next) => {
  let failure: unknown;
  const { parentURL } = context;
  // A skill may lie outside the project and still use the project's packages.
  const fallbacks = /^[./]/.test(specifier)
    ? alternativesTo(specifier).map((other) => [other, parentURL] as const)
    : [[specifier, parentURL && isOwn(parentURL) ? data.cellUrl : parentURL] as const];
  for (const [candidate, from] of [[specifier, parentURL] as const, ...fallbacks]) {
    try {
      const resolved = await next(candidate, { ...context, parentURL: from });
      const url = new URL(resolved.url);
      if (isOwn(url.href)) url.searchParams.set('generation', String(Atomics.load(data.generation, 0)));
      const json =
        url.protocol === 'file:' && url.pathname.endsWith('.json') && !context.conditions.includes('require');
      return {
        ...resolved,
        ...(isOwn(url.href) && { url: url.href }),
        ...(json && { importAttributes: { type: 'json' } }),
      };
    } catch (error) {
      if (!NOT_FOUND.includes(codeOf(error) ?? '')) throw error;
      failure ??= error;
    }
  }
  throw failure;
};

export const load: LoadHook = async (url, context, next) => {
  const path = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!path || url.startsWith(KERNEL_URL)) return next(url, context);
  const text = readFileSync(path, 'utf8');
  if (isOwn(url)) data.reports.postMessage({ path, text } satisfies Loaded);
  if (/\.m?ts$/.test(path)) {
    const { stripTypes } = await import('./compile/typescript.ts');
    try {
      return { format: 'module', source: stripTypes(text, false), shortCircuit: true };
    } catch (error) {
      throw new Error(`${path} has a syntax error: ${messageOf(error)}`);
    }
  }
  if (path.endsWith('.js') && context.format !== 'module' && isModule(text)) {
    return { format: 'module', source: text, shortCircuit: true };
  }
  return next(url, context);
};

/** A skill is an ES module even below a package.json that says "commonjs". */
function isModule(text: string): boolean {
  try {
    compileFunction(text);
    return false;
  } catch (error) {
    return ONLY_IN_MODULES.test(messageOf(error));
  }
}
