import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin, register } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import { constants, runInThisContext } from 'node:vm';
import type { MessagePort } from 'node:worker_threads';
import { parse } from 'acorn';
import { ifPresent } from '../common/files.ts';
import type { HookData, Loaded } from './import-hooks.ts';
import { noteImport } from './saving/origins.ts';

type Namespace = Record<string, unknown>;

export const PROJECT_DIR: string = process.cwd();
/** Cells import as a file at this path would. */
export const CELL_PATH: string = join(PROJECT_DIR, '[cell].js');

const nodeRequire = createRequire(CELL_PATH);
/** The project's own modules, each with the text that was loaded. */
const loaded = new Map<string, string | undefined>();
/** Node never forgets a module, so the hooks put this number in the URL of each of the project's own. */
const generation = new Int32Array(new SharedArrayBuffer(4));
const requiredAsEsm = new Map<unknown, number>();
let reports: MessagePort | undefined;
let importFromProject: ((specifier: string, options?: ImportCallOptions) => Promise<Namespace>) | undefined;

const textOf = (path: string): string | undefined => ifPresent(() => readFileSync(path, 'utf8'));
const threads = (): typeof import('node:worker_threads') => nodeRequire('node:worker_threads');

/** Imports as a file in the project's root would, and afresh after an edit. */
export async function importModule(target: string | URL, options?: ImportCallOptions): Promise<Namespace> {
  const specifier = String(target);
  importFromProject ??= runInThisContext('(specifier, options) => import(specifier, options)', {
    filename: CELL_PATH,
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  }) as NonNullable<typeof importFromProject>;
  if (!isBuiltin(specifier)) {
    registerHooks();
    forgetIfEdited();
  }
  try {
    const namespace = await importFromProject(specifier, options);
    noteLoaded();
    noteImport(namespace, { how: 'import', specifier });
    return namespace;
  } catch (error) {
    noteLoaded();
    if (error instanceof SyntaxError) locate(error);
    // Node remembers failures too, and the cause may be mended without an edit.
    if (!String(error).includes(CELL_PATH)) forget();
    throw error;
  }
}

/** The values of a static import. `*` is the whole module. */
export async function importNames(specifier: string, names: string[]): Promise<unknown[]> {
  const namespace = await importModule(specifier);
  return names.map((name) => {
    if (name === '*') return namespace;
    if (name in namespace) return namespace[name];
    const exported = Object.keys(namespace).slice(0, 40).join(', ');
    throw new SyntaxError(`${specifier} has no export named ${name}. It has: ${exported}.`);
  });
}

export const requireModule: NodeJS.Require = Object.assign((specifier: string): unknown => {
  if (!isBuiltin(specifier)) forgetIfEdited();
  const exports = nodeRequire(specifier);
  if (types.isModuleNamespaceObject(exports) && isOwn(nodeRequire.resolve(specifier))) {
    if (!requiredAsEsm.has(exports)) requiredAsEsm.set(exports, Atomics.load(generation, 0));
    if (requiredAsEsm.get(exports) !== Atomics.load(generation, 0)) {
      throw new Error(`require() cannot load an ES module again after an edit. Use: await import('${specifier}')`);
    }
  }
  noteLoaded();
  noteImport(exports, { how: 'require', specifier });
  return exports;
}, nodeRequire);

/** The hooks run in a thread of their own, which is too dear for cells that import nothing but Node's modules. */
function registerHooks(): void {
  if (reports) return;
  const { port1, port2 } = new (threads().MessageChannel)();
  reports = port1;
  const data: HookData = { generation, reports: port2, cellUrl: pathToFileURL(CELL_PATH).href };
  register(pathToFileURL(join(import.meta.dirname, 'import-hooks.js')), { data, transferList: [port2] });
}

const isOwn = (path: string): boolean =>
  !path.includes('/node_modules/') && !path.startsWith(`${import.meta.dirname}/`) && !path.endsWith('.node');

function noteLoaded(): void {
  for (let report = reports && threads().receiveMessageOnPort(reports); report; ) {
    const { path, text } = report.message as Loaded;
    if (!loaded.has(path)) loaded.set(path, text);
    report = reports && threads().receiveMessageOnPort(reports);
  }
  for (const path of Object.keys(nodeRequire.cache))
    if (isOwn(path) && !loaded.has(path)) loaded.set(path, textOf(path));
}

/** Compares the text, for an edit can keep a file's size and fall within one tick of its clock. */
function forgetIfEdited(): void {
  noteLoaded();
  if ([...loaded].some(([path, text]) => textOf(path) !== text)) forget();
}

function forget(): void {
  Atomics.add(generation, 0, 1);
  for (const path of loaded.keys()) delete nodeRequire.cache[path];
  loaded.clear();
}

/** Node does not say which ES module has the syntax error. */
function locate(error: SyntaxError): void {
  for (const [path, text = ''] of loaded) {
    try {
      if (/\.m?js$/.test(path)) parse(text, { ecmaVersion: 'latest', sourceType: 'module' });
    } catch (found) {
      error.message += ` in ${path}:${(found as { loc: { line: number } }).loc.line}`;
      return;
    }
  }
}
