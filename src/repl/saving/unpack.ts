import { types } from 'node:util';
import { readText } from '../../common/files.ts';
import { contextFileOf, getContext } from '../context.ts';
import { evaluateDefinition } from '../evaluate.ts';
import { importModule, requireModule } from '../modules.ts';
import { revive } from '../revivable.ts';
import type { Packed, StandIn } from './format.ts';
import { defineCode, type ImportOrigin, isObject } from './origins.ts';

/** Wraps each import, which is the one step of a restore that runs foreign code. */
export type Guard = <T>(load: () => Promise<T>) => Promise<T>;

/** The variables of a saved group, as they were. */
export async function unpack({ values, standIns, shapes }: Packed, guard: Guard): Promise<Map<string, unknown>> {
  const made = new Map<unknown, unknown>();

  // Code and modules come first, since they are made asynchronously and data refers to them.
  async function make(key: unknown): Promise<void> {
    const standIn = standIns.get(key as object);
    if (!standIn || made.has(key)) return;
    if (standIn.kind === 'import') made.set(key, (await guard(() => load(standIn.origin)))[0]);
    else if (standIn.kind === 'code') {
      await make(standIn.parent);
      const [code] = await evaluateDefinition(standIn.definition, standIn.hiding, made.get(standIn.parent));
      if (typeof Reflect.get(code, 'name') === 'string') Object.defineProperty(code, 'name', { value: standIn.name });
      defineCode(code, standIn.definition, standIn.hiding);
      made.set(key, code);
    } else if (standIn.kind !== 'revivable') made.set(key, simple(standIn));
  }

  const seen = new Set<object>();
  let queue: object[] = [];

  function real(value: unknown): unknown {
    if (!isObject(value)) return value;
    const standIn = standIns.get(value);
    if (standIn?.kind === 'revivable' && !made.has(value)) {
      made.set(value, revive({ ...standIn.recipe, state: complete(standIn.recipe.state) }));
    }
    if (!standIn && !seen.has(value)) queue.push(value);
    seen.add(value);
    return standIn ? made.get(value) : value;
  }

  /** Like `real`, with all that the value holds put right as well. */
  function complete(value: unknown): unknown {
    const outer = queue;
    queue = [];
    const result = real(value);
    for (const object of queue) mend(object);
    queue = outer;
    return result;
  }

  function mend(object: object): void {
    if (types.isMap(object) || types.isSet(object)) {
      const entries = [...object.entries()];
      object.clear();
      for (const [key, value] of entries)
        types.isMap(object) ? object.set(real(key), real(value)) : object.add(real(key));
    } else if (!ArrayBuffer.isView(object)) {
      const record = object as Record<string, unknown>;
      for (const key of Object.keys(record)) if (isObject(record[key])) record[key] = real(record[key]);
    }
    const shape = shapes.get(object);
    if (types.isNativeError(object)) delete object.stack;
    for (const [key, descriptor] of shape?.properties ?? []) {
      Object.defineProperty(object, key, { ...descriptor, value: real(descriptor.value) });
    }
    if (shape?.class !== undefined)
      Object.setPrototypeOf(object, shape.class && (real(shape.class) as typeof Object).prototype);
    if (shape?.closed) Object.preventExtensions(object);
  }

  if (!standIns.size && !shapes.size) return values;
  for (const key of standIns.keys()) await make(key);
  for (const [key, standIn] of standIns) {
    if (standIn.kind !== 'code') continue;
    Object.defineProperties(made.get(key), Object.getOwnPropertyDescriptors(complete(standIn.properties)));
  }
  return complete(values) as Map<string, unknown>;
}

async function load({ how, specifier, name }: ImportOrigin): Promise<[unknown]> {
  const module = how === 'import' ? await importModule(specifier) : requireModule(specifier);
  if (name !== undefined && !(name in module)) throw new Error(`${specifier} no longer exports ${name}`);
  return [name === undefined ? module : module[name]];
}

function simple(standIn: Extract<StandIn, { kind: 'global' | 'url' | 'context' }>): unknown {
  if (standIn.kind === 'global') return Reflect.get(globalThis, standIn.name);
  if (standIn.kind === 'url') return new URL(standIn.href);
  const context = getContext();
  const text =
    typeof context === 'string' && contextFileOf(context) === standIn.file ? context : readText(standIn.file);
  if (text.length !== standIn.length) throw new Error('the context has changed');
  return text;
}
