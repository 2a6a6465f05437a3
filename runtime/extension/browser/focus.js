// A page can open a tab or a window in front of the user's, and nothing can prevent it. This restores the focus
// afterwards.

/** The active tab and the previous one, by window id. @type {Map<number, number[]>} */
const activeTabs = new Map();
/** The focused window and the previous one. @type {number[]} */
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
