// A browser looks up a host and connects to it ahead of a request, where the debugger cannot stop it. A host's name can
// carry data, so that is off for as long as a tab may hold an installed tap's script.

const SETTING = chrome.privacy.network.networkPredictionEnabled;

/** @type {Set<number>} */
const guarded = new Set();

/** @param {number} tabId */
export function suspendFor(tabId) {
  guarded.add(tabId);
  return SETTING.set({ value: false });
}

/** Gives the user's own setting back, once no such tab is left. @param {number} [tabId] One that has closed. */
export async function resumeAfter(tabId) {
  guarded.delete(tabId ?? -1);
  if (guarded.size === 0) await SETTING.clear({});
}
