// What the current run may do to a site, and what it has done so far. The host enforces the policy; this copy only
// informs the stdlib.

export const effects = {
  /** Whether the tap is declared as one that writes. */
  writes: false,
  /** Whether the run must end before its first write. */
  isDryRun: false,
  /** Whether a POST request counts as a write in this run. */
  postIsWrite: false,
  /** The number of navigations and input events so far. */
  moves: 0,
  /** The number of requests sent through the host's HTTP client. */
  requests: 0,
  /** The URL of the latest such request, and the start of its body. */
  lastRequest: "",
  /** The number of scripts run in the page, plus the number of other taps called. */
  scripts: 0,
  /** Whether the latest `page` method that the tap called sends input to the page. */
  endsWithInput: false,
};

/** @param {string} method */
export const isWrite = (method) =>
  method === "POST" ? effects.postIsWrite : !["GET", "HEAD", "OPTIONS"].includes(method);
