export const agentGlobals = {};
