// Tabs of our own: opened behind the user's, kept in a group, and closed even if the worker has been stopped meanwhile.
import { resumeAfter } from "./prediction.js";

const GROUP = /** @type {const} */ ({ title: "tap", color: "cyan" });

/** @type {Set<number>} */
const ownTabs = new Set();
/** The group in each window. @type {Map<number, number>} */
const groups = new Map();
/** @type {Promise<unknown>} */
let grouping = Promise.resolve();

/** Session storage ends with the browser, as tabs' ids do. */
const saveTabIds = () => chrome.storage.session.set({ tabs: [...ownTabs] });

/** Closes the tabs of a worker that was stopped. */
export async function closeLeftovers() {
  const { tabs = [] } = /** @type {{tabs?: number[]}} */ (await chrome.storage.session.get("tabs"));
  for (const id of tabs) close(id);
  if (tabs.length === 0) await resumeAfter();
}

export async function open() {
  const window = await chrome.windows.getLastFocused({ windowTypes: ["normal"] }).catch(() => undefined);
  const url = "about:blank";
  const tab = window
    ? await chrome.tabs.create({ url, windowId: window.id, active: false })
    : (await chrome.windows.create({ url, focused: false }))?.tabs?.[0];
  return claim(/** @type {chrome.tabs.Tab} */ (tab));
}

/** @param {chrome.tabs.Tab} tab */
export function claim(tab) {
  const id = /** @type {number} */ (tab.id);
  ownTabs.add(id);
  saveTabIds();
  chrome.tabs.update(id, { muted: true, autoDiscardable: false }).catch(() => {});
  // In turn, so that tabs which open at once find one group. A pop-up window has no groups.
  grouping = grouping.then(() => group(id, tab.windowId)).catch(() => {});
  return id;
}

/**
 * @param {number} tabIds
 * @param {number} windowId
 */
async function group(tabIds, windowId) {
  const groupId = groups.get(windowId);
  // A group ends with its last tab.
  if (groupId !== undefined && (await chrome.tabs.group({ tabIds, groupId }).catch(() => false))) return;
  const created = await chrome.tabs.group({ tabIds, createProperties: { windowId } });
  groups.set(windowId, created);
  await chrome.tabGroups.update(created, GROUP);
}

/** @param {number} id */
export async function close(id) {
  await chrome.tabs.remove(id).catch(() => {});
  ownTabs.delete(id);
  saveTabIds();
  await resumeAfter(id);
}

/** @param {number} id */
export const exists = (id) => chrome.tabs.get(id).then(Boolean, () => false);
