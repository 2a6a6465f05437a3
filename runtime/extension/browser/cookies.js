// Cookies for a run that has no tab. The debugger reaches them through a hidden page of ours, so no permission for
// hosts is needed.
import { unattached } from "./refusals.js";

/** In milliseconds. The browser shows its notice about debugging for as long as we are attached. */
const LINGER = 1000;

/** @type {Promise<chrome.debugger.Debuggee> | undefined} */
let self;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let leaving;

async function attach() {
  const url = chrome.runtime.getURL("cookies.html");
  if (!(await chrome.offscreen.hasDocument())) {
    await chrome.offscreen.createDocument({
      url,
      reasons: ["LOCAL_STORAGE"],
      justification: "To read a site's cookies",
    });
  }
  const targetId = (await chrome.debugger.getTargets()).find((it) => it.url === url)?.id;
  await chrome.debugger.attach({ targetId }, "1.3").catch((error) => Promise.reject(unattached(error.message)));
  return { targetId };
}

chrome.debugger.onDetach.addListener(({ tabId }) => {
  if (tabId === undefined) self = undefined;
});

/**
 * @param {string} method
 * @param {Record<string, unknown>} params
 */
export async function cookieCommand(method, params) {
  clearTimeout(leaving);
  self ??= attach();
  try {
    return await chrome.debugger.sendCommand(await self, method, params);
  } finally {
    clearTimeout(leaving);
    leaving = setTimeout(() => {
      self?.then(chrome.debugger.detach).catch(() => {});
      self = undefined;
    }, LINGER);
  }
}
