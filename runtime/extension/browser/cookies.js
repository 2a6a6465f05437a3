// Cookie access for a run that has no tab. The debugger is attached to a hidden page of ours, so the extension needs no
// host permissions.
import { attachFailed } from "./refusals.js";

/** How long to stay attached after a command. It is short because the browser shows its debugging banner meanwhile. */
const DETACH_DELAY_MS = 1000;

/** @type {Promise<chrome.debugger.Debuggee> | undefined} */
let debuggee;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let detachTimer;

async function attach() {
  const url = chrome.runtime.getURL("cookies.html");
  if (!(await chrome.offscreen.hasDocument())) {
    await chrome.offscreen.createDocument({
      url,
      reasons: ["LOCAL_STORAGE"],
      justification: "To read a site's cookies",
    });
  }
  const targetId = (await chrome.debugger.getTargets()).find((target) => target.url === url)?.id;
  await chrome.debugger.attach({ targetId }, "1.3").catch((error) => Promise.reject(attachFailed(error.message)));
  return { targetId };
}

chrome.debugger.onDetach.addListener(({ tabId }) => {
  if (tabId === undefined) debuggee = undefined;
});

/**
 * @param {string} method
 * @param {Record<string, unknown>} params
 */
export async function cookieCommand(method, params) {
  clearTimeout(detachTimer);
  debuggee ??= attach();
  try {
    return await chrome.debugger.sendCommand(await debuggee, method, params);
  } finally {
    clearTimeout(detachTimer);
    detachTimer = setTimeout(() => {
      debuggee?.then(chrome.debugger.detach).catch(() => {});
      debuggee = undefined;
    }, DETACH_DELAY_MS);
  }
}
