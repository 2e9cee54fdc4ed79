import { inspect } from 'node:util';
import { count } from '../../../common/text.ts';
import { revivable } from '../../host.ts';

export interface Match {
  path: string;
  line: number;
  text: string;
}

const SHOWN = 200;

const isMatch = (item: unknown): item is Match => Object.keys(item ?? 0).join() === 'path,line,text';

/** A path a line, or matches below their file's path, which is said once. */
function print(this: unknown[]): string | unknown[] {
  const shown = this.slice(0, SHOWN);
  if (!shown.every((item) => typeof item === 'string') && !shown.every(isMatch)) return [...this];
  const lines = (shown as (string | Match)[]).map((item, index) => {
    if (typeof item === 'string') return item;
    const heading = (shown[index - 1] as Match | undefined)?.path === item.path ? '' : `${item.path}\n`;
    return `${heading}${item.line}:${item.text}`;
  });
  if (this.length > SHOWN) lines.push(`[… and ${count(this.length - SHOWN, 'more row')} in the array]`);
  return lines.join('\n') || '[]';
}

const durable = revivable('listing', (items: unknown[]) => listing(items));

/** A plain array that prints without quotes and keys, as do its slices. */
export function listing<T>(items: T[]): T[] {
  const printed = (name: 'slice' | 'filter'): PropertyDescriptor => ({
    value: (...args: never[]) => listing(Reflect.apply(Array.prototype[name], items, args)),
  });
  Object.defineProperties(items, {
    [inspect.custom]: { value: print },
    slice: printed('slice'),
    filter: printed('filter'),
  });
  return durable(items, () => [...items]);
}
