// Turns off network prediction while any tab may hold an installed tap's script. The browser resolves and connects to
// hosts ahead of a request, where the debugger cannot block it, and a host name can leak data.

const SETTING = chrome.privacy.network.networkPredictionEnabled;

/** @type {Set<number>} */
const guarded = new Set();

/** @param {number} tabId */
export function suspendFor(tabId) {
  guarded.add(tabId);
  return SETTING.set({ value: false });
}

/**
 * Restores the user's own setting once no guarded tab is left.
 * @param {number} [tabId] A tab that has closed.
 */
export async function resumeAfter(tabId) {
  guarded.delete(tabId ?? -1);
  if (guarded.size === 0) await SETTING.clear({});
}
