// Where functions and modules came from. They cannot be copied, but they can be made again in the same way.
import { types } from 'node:util';
import type { Definition } from '../compile/definition.ts';

export interface ImportOrigin {
  how: 'import' | 'require';
  specifier: string;
  /** Missing for the module itself. */
  name?: string;
}

export interface CodeOrigin {
  definition: Definition;
  hiding: string[];
  members: unknown[];
}

const imports = new WeakMap<object, ImportOrigin>();
const code = new WeakMap<object, CodeOrigin>();

export const isObject = (value: unknown): value is object =>
  typeof value === 'function' || (typeof value === 'object' && value !== null);

export function noteImport(module: unknown, origin: ImportOrigin): void {
  if (!isObject(module) || imports.has(module) || types.isProxy(module)) return;
  imports.set(module, origin);
  for (const name of Array.isArray(module) ? [] : Object.keys(module)) {
    const value = Object.getOwnPropertyDescriptor(module, name)?.value;
    if (isObject(value) && !imports.has(value)) imports.set(value, { ...origin, name });
  }
}

export const importOf = (value: object): ImportOrigin | undefined => imports.get(value);

export function defineCode(value: object, definition: Definition, hiding: string[]): void {
  code.set(value, { definition, hiding, members: membersOf(value) });
}

/** How a top-level function or class was defined, unless its methods have changed since. */
export function codeOf(value: object): CodeOrigin | undefined {
  const origin = code.get(value);
  const now = origin ? membersOf(value) : [];
  return origin?.members.length === now.length && now.every((member, i) => Object.is(member, origin.members[i]))
    ? origin
    : undefined;
}

/** All of a function that its source decides. Its enumerable properties are saved as data. */
function membersOf(value: object): unknown[] {
  const prototype: unknown = Object.getOwnPropertyDescriptor(value, 'prototype')?.value;
  const own = descriptorsOf(value).filter(({ enumerable }) => !enumerable);
  const inherited = isObject(prototype) ? descriptorsOf(prototype) : [];
  const members = [...own, ...inherited].flatMap(({ value, get, set }) => [value, get, set]);
  return [isObject(prototype) && Object.getPrototypeOf(prototype), ...members];
}

const descriptorsOf = (value: object): PropertyDescriptor[] =>
  Reflect.ownKeys(value).map((key) => Object.getOwnPropertyDescriptor(value, key) ?? {});
