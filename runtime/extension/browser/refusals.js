// The errors that the extension reports, in the shape of tap's own errors.

/** @typedef {{code: string, message: string, hint: string}} Refusal */

/** @type {Refusal} */
export const PAUSED = {
  code: "denied",
  message: "tap is paused in your browser",
  hint: "Switch it on in the extension's popup, or use tap's own Chrome with --runtime chrome.",
};

/**
 * @param {string} message
 * @returns {Refusal}
 */
export const noBrowser = (message, hint = "Run it again: a new tab is opened.") => ({
  code: "no_browser",
  message,
  hint,
});

const OWN_CHROME = "or use tap's own Chrome with --runtime chrome.";

export const CANCELLED = noBrowser(
  "debugging was cancelled in the browser during the run",
  "Run it again, and leave the browser's notice about debugging as it is.",
);

/** Chrome reports the same detach reason for each of these causes, so the message names them all. */
export const DETACHED_BY_BROWSER = noBrowser(
  "the browser took the debugger from tap: another extension put a frame in the page, or the page is a protected one",
  `Password managers do so. Turn that extension off for this site, ${OWN_CHROME}`,
);

/**
 * @param {string} why Chrome's error message.
 * @returns {Refusal}
 */
export const attachFailed = (why) =>
  noBrowser(
    `the browser does not let tap debug its tab: ${why}`,
    `Another tool or extension holds the debugger, or a policy forbids it. Turn that one off, ${OWN_CHROME}`,
  );
