/**
 * The warnings of the current run, which are reported along with its rows.
 * @type {Set<string>}
 */
export const warnings = new Set();
