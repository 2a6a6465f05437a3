/** What a run has to say beside its rows. @type {Set<string>} */
export const warnings = new Set();
