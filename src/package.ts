import { join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** A path in the installed package. This file and the bundles both lie one folder below its root. */
export const packagePath = (...parts: string[]): string => join(import.meta.dirname, '..', ...parts);
