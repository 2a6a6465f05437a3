// A page can open a tab or a window in front of the user's, and nothing stops it. So we put back what was there.

/** By window: the tab in front, and the one before it. @type {Map<number, number[]>} */
const fronts = new Map();
/** The window in front, and the one before it. @type {number[]} */
let focused = [];

/** @param {{tabId: number, windowId: number}} tab */
const activated = ({ tabId, windowId }) => fronts.set(windowId, [tabId, ...(fronts.get(windowId) ?? []).slice(0, 1)]);

chrome.tabs.query({ active: true }).then((tabs) => {
  for (const { id, windowId } of tabs) if (id !== undefined) activated({ tabId: id, windowId });
});
chrome.tabs.onActivated.addListener(activated);
chrome.windows.getLastFocused().then(
  (window) => focused.push(window.focused && window.id ? window.id : chrome.windows.WINDOW_ID_NONE),
  () => {},
);
chrome.windows.onFocusChanged.addListener((id) => {
  focused = [id, ...focused.slice(0, 1)];
});
chrome.windows.onRemoved.addListener((id) => fronts.delete(id));

/** @param {chrome.tabs.Tab} opened */
export async function sendBack({ id, active, windowId }) {
  if (!active) return;
  const tab = fronts.get(windowId)?.find((it) => it !== id);
  if (tab !== undefined) return void (await chrome.tabs.update(tab, { active: true }));
  const window = focused.find((it) => it !== windowId) ?? chrome.windows.WINDOW_ID_NONE;
  const isElsewhere = window === chrome.windows.WINDOW_ID_NONE;
  await chrome.windows.update(isElsewhere ? windowId : window, { focused: !isElsewhere });
}
