export const toolGlobals = {};
