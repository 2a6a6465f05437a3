// The tabs that tap opens. They open in the background, are kept in a tab group, and are closed even if the worker was
// stopped in the meantime.
import { resumeAfter } from "./prediction.js";

const GROUP = /** @type {const} */ ({ title: "tap", color: "cyan" });

/** @type {Set<number>} */
const ownTabs = new Set();
/** The group in each window. @type {Map<number, number>} */
const groups = new Map();
/** @type {Promise<unknown>} */
let grouping = Promise.resolve();

/**
 * Saves the ids for `closeLeftovers`. Session storage is cleared when the browser exits, which is when tab ids expire.
 */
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
  // Grouping is serialized, so that tabs which open together share one group. It fails in a pop-up window, which has no
  // groups.
  grouping = grouping.then(() => group(id, tab.windowId)).catch(() => {});
  return id;
}

/**
 * @param {number} tabIds
 * @param {number} windowId
 */
async function group(tabIds, windowId) {
  const groupId = groups.get(windowId);
  // A group is removed with its last tab, so the saved id may be stale.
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
