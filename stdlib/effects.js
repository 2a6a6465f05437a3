// What the run under way may do to a site, and what it has done. The host holds the policy; this only informs the stdlib.

export const effects = {
  /** Whether the tap is one that writes. */
  writes: false,
  postIsWrite: false,
  /** How often it has navigated or given the page an input. */
  moves: 0,
  /** How many requests it has made from the host, and the last one. */
  requests: 0,
  lastRequest: "",
  /** How many scripts it has run in the page, and how many other taps. */
  scripts: 0,
  /** Whether the last method of `page` that it called gave the page an input. */
  endsWithInput: false,
};

/** @param {string} method */
export const isWrite = (method) =>
  method === "POST" ? effects.postIsWrite : !["GET", "HEAD", "OPTIONS"].includes(method);
