// The adapters' logger. Verbose, debug and step messages are dropped.

/** @param {unknown} message */
const print = (message) => console.error(message);
const ignore = () => {};

export const log = {
  info: print,
  status: print,
  success: print,
  warn: print,
  error: print,
  verbose: ignore,
  debug: ignore,
  step: ignore,
  stepResult: ignore,
};
