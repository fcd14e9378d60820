/** Lines for the operator, on standard error. Never pass a token, or anything that could quote one. */
export const log = {
  warn: (line: string) => console.error(`rolecall: ${line}`),
  fault: (error: unknown) => console.error('rolecall: internal error:', error),
};
