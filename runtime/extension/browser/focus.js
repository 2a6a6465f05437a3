// A page can open a tab or a window in front of the user's, and nothing stops it. So we put back what was there.

/** By window: the tab in front, and the one before it. @type {Map<number, number[]>} */
const activeTabs = new Map();
/** The window in front, and the one before it. @type {number[]} */
let focusedWindows = [];

/** @param {{tabId: number, windowId: number}} tab */
const onActivated = ({ tabId, windowId }) =>
  activeTabs.set(windowId, [tabId, ...(activeTabs.get(windowId) ?? []).slice(0, 1)]);

chrome.tabs.query({ active: true }).then((tabs) => {
  for (const { id, windowId } of tabs) if (id !== undefined) onActivated({ tabId: id, windowId });
});
chrome.tabs.onActivated.addListener(onActivated);
chrome.windows.getLastFocused().then(
  (window) => focusedWindows.push(window.focused && window.id ? window.id : chrome.windows.WINDOW_ID_NONE),
  () => {},
);
chrome.windows.onFocusChanged.addListener((id) => {
  focusedWindows = [id, ...focusedWindows.slice(0, 1)];
});
chrome.windows.onRemoved.addListener((id) => activeTabs.delete(id));

/** @param {chrome.tabs.Tab} opened */
export async function restoreFocus({ id, active, windowId }) {
  if (!active) return;
  const tab = activeTabs.get(windowId)?.find((tabId) => tabId !== id);
  if (tab !== undefined) return void (await chrome.tabs.update(tab, { active: true }));
  const window = focusedWindows.find((focusedId) => focusedId !== windowId) ?? chrome.windows.WINDOW_ID_NONE;
  const wasInOtherApp = window === chrome.windows.WINDOW_ID_NONE;
  await chrome.windows.update(wasInOtherApp ? windowId : window, { focused: !wasInOtherApp });
}
