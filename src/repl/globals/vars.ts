import { inspect, types } from 'node:util';
import { count, oneLine } from '../../common/text.ts';
import { getVariable, variableNames } from '../scope.ts';

/** A line for each variable: its name, and its size or a glimpse of its value. */
export function vars(): string {
  const lines = variableNames().map((name) => `${name}: ${glimpse(getVariable(name))}`);
  return lines.join('\n') || 'No variables yet.';
}

function glimpse(value: unknown): string {
  if (typeof value === 'string' && value.length > 60) return `string of ${count(value.length, 'character')}`;
  if (Array.isArray(value)) return `array of ${count(value.length, 'item')}`;
  if (types.isMap(value) || types.isSet(value)) return `${value[Symbol.toStringTag]} of ${count(value.size, 'item')}`;
  if (types.isModuleNamespaceObject(value)) return 'module';
  return oneLine(inspect(value, { depth: 0, maxArrayLength: 10, maxStringLength: 60 }), 80);
}
