import { types } from 'node:util';
import { isReserved } from '../scope.ts';
import { codeOf } from './origins.ts';

/** Built-in classes whose instances are no more than their properties and what V8 serialises. */
const DATA_CLASS = /^(Object|Array|Map|Set|Date|RegExp|\w*Error|Buffer|ArrayBuffer|DataView|\w+\d+(Clamped)?Array)$/;

/** Its message names what was found, as in "a Promise". */
export class Unsavable extends Error {}

const own = (value: object, key: string): unknown => Object.getOwnPropertyDescriptor(value, key)?.value;

/** The name of a function that is itself a global, such as `Map` or `sh`. */
export function globalNameOf(value: unknown): string | undefined {
  const name = typeof value === 'function' && !types.isProxy(value) && own(value, 'name');
  return typeof name === 'string' && isReserved(name) && Reflect.get(globalThis, name) === value ? name : undefined;
}

/** Whether an imported value is data, which a cell may have changed, and not an interface to the module. */
export function isData(value: object): boolean {
  if (typeof value === 'function' || types.isProxy(value) || types.isModuleNamespaceObject(value)) return false;
  if (Array.isArray(value) || types.isMap(value) || types.isSet(value)) return true;
  const isPlain = (property: PropertyDescriptor): boolean =>
    'value' in property && typeof property.value !== 'function';
  return (
    Object.getPrototypeOf(value) === Object.prototype &&
    Object.values(Object.getOwnPropertyDescriptors(value)).every(isPlain)
  );
}

/** The class of an object, null if it has no prototype, or undefined if it is a plain object or array. */
export function classOf(value: object): object | null | undefined {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null) return null;
  if (prototype === (Array.isArray(value) ? Array.prototype : Object.prototype)) return undefined;
  const made = own(prototype, 'constructor');
  if (typeof made !== 'function' || own(made, 'prototype') !== prototype) {
    throw new Unsavable('an object with a prototype of its own');
  }
  let base = made;
  while (codeOf(base)?.definition.hasPrivateState === false) base = Object.getPrototypeOf(base);
  const isTransparent = base === Function.prototype || DATA_CLASS.test(globalNameOf(base) ?? '');
  if (!isTransparent) throw new Unsavable(`an instance of ${own(made, 'name') || 'a class'}`);
  return made;
}
