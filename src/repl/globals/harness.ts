export const harnessGlobals = {};
