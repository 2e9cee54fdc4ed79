import { transform } from 'sucrase';

/** TypeScript as JavaScript with the same lines. A cell keeps the imports it does not use, for later cells. */
export const stripTypes = (source: string, keepUnusedImports: boolean): string =>
  transform(source, { transforms: ['typescript'], disableESTransforms: true, keepUnusedImports }).code;
