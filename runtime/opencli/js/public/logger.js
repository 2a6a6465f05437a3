/** @param {unknown} message */
const say = (message) => console.error(message);
const quiet = () => {};

export const log = {
  info: say,
  status: say,
  success: say,
  warn: say,
  error: say,
  verbose: quiet,
  debug: quiet,
  step: quiet,
  stepResult: quiet,
};
