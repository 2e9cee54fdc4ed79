export const PROJECT_DIR: string = process.cwd();

/** Imports as a file in the project's root would, and afresh after an edit. */
export const importModule = (specifier: string): Promise<Record<string, unknown>> => import(specifier);
