// A runtime for tap that drives Chromium through Playwright. It supplies the primitives, and overrides what Playwright
// does better than a script in the page can. It needs Node 20 and the package playwright-core or playwright.
// docs/own-runtime.md describes the protocol.
//
//   tap runtime add playwright -- node /path/to/playwright.mjs
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** @import { BrowserType, CDPSession, Dialog, Page, Request, Response } from "playwright-core" */
/** @typedef {Error & {code?: string, hint?: string}} Failure */
/** @typedef {{accept: boolean, text: string | null}} Answer */
/** @typedef {{url: string, status: number | null, request?: Request, failure?: Failure}} Navigation */
/** @typedef {{id: number, request: Request, began: number, response?: Response, finished: boolean}} Call */

const KERNEL = ["eval", "pointer", "keyboard", "nav", "screenshot"];
const OVERRIDES = ["cookies", "dialog", "upload", "waitForNetwork", "traffic"];
const BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const VIEWPORT = { width: 1280, height: 800 };
/** The milliseconds for which a page that says it will navigate is believed. */
const INTENT = 3000;
/** The milliseconds between two looks at the open requests. */
const POLL = 20;
/** The most calls that are remembered, so that a page which polls cannot fill the memory. */
const MAX_CALLS = 1000;
const MODIFIERS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
/** The keys of a US keyboard that are no letters, and what each gives with Shift. */
const [PLAIN, SHIFTED] = ["`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?'];
/** The protocol's error codes. */
const CODES = ["network", "timeout", "script", "not_found", "not_actionable", "no_browser", "unsupported"];
const LOST = { outcome: "lost" };
const DIALOG = { outcome: "dialog" };

/** These add to Playwright's flags, which turn off most of Chromium's background traffic. */
const FLAGS = [
  "--disable-domain-reliability",
  "--no-pings",
  // These services have no switch, so they are aimed at a port that Chromium refuses to use.
  "--autofill-server-url=http://127.0.0.1:1",
  "--component-updater=url-source=http://127.0.0.1:1",
  "--gaia-url=http://127.0.0.1:1",
  "--gcm-checkin-url=http://127.0.0.1:1",
];

/** @type {(code: string, message: string, hint?: string) => Failure} */
const failure = (code, message, hint) => Object.assign(new Error(message), { code, hint });

/**
 * The first line of Playwright's message, without the name of the call.
 * @param {unknown} error
 */
const reasonOf = (error) => /** @type {Error} */ (error).message.split("\n")[0].replace(/^\w+\.\w+: /, "");

// The browser.

/** @type {Page} */
let page;
/**
 * Chromium's own protocol, for the few things that Playwright does not tell or do.
 * @type {CDPSession}
 */
let devtools;

/**
 * Finds Playwright beside this file, or else from the working folder.
 * @returns {BrowserType}
 */
function loadChromium() {
  for (const base of [import.meta.url, path.resolve("index.js")]) {
    for (const name of ["playwright-core", "playwright"]) {
      try {
        return createRequire(base)(name).chromium;
      } catch (error) {
        if (/** @type {Failure} */ (error).code !== "MODULE_NOT_FOUND") throw error;
      }
    }
  }
  const hint = "Run `npm install playwright-core` in the folder that holds playwright.mjs.";
  throw failure("no_browser", "cannot find the package playwright-core or playwright", hint);
}

/** The browser's program, or undefined for Playwright's own. */
function findBrowser() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = process.env.TAP_CHROME ? [process.env.TAP_CHROME] : BROWSERS;
  const files = names.flatMap((name) => folders.map((folder) => path.resolve(folder, name)));
  return files.find((file) => fs.existsSync(file)) ?? (process.env.TAP_CHROME || undefined);
}

/** @param {boolean} headed */
async function start(headed) {
  const chromium = loadChromium();
  const options = {
    executablePath: findBrowser(),
    headless: !headed,
    args: FLAGS,
    // Playwright turns the sandbox off unless it is asked. Chromium cannot have one as root.
    chromiumSandbox: process.getuid?.() !== 0,
    // With no UTF-8 locale, Chromium loses each file whose name is not ASCII.
    env: { ...process.env, ...(process.platform === "linux" && { LC_ALL: "C.UTF-8" }) },
    viewport: headed ? null : VIEWPORT,
    acceptDownloads: false,
    handleSIGTERM: false,
  };
  // With "" the profile is a new temporary one. Its first tab is ours, which saves opening a second window.
  const context = await chromium.launchPersistentContext("", options).catch((error) => {
    console.error(error.message);
    const hint = "Install Chromium, or set TAP_CHROME to the program of any Chromium-based browser.";
    throw failure("no_browser", `cannot start Chromium: ${reasonOf(error)}`, hint);
  });
  // tap has the deadlines.
  context.setDefaultTimeout(0);
  [page] = context.pages();
  page.on("close", die).on("crash", die);
  devtools = await context.newCDPSession(page);
  await watchNavigations();
  watchRequests();
  context.on("dialog", onDialog);
}

/** tap shows the end of our standard error. */
function die() {
  console.error("the browser's tab closed or crashed");
  process.exit(1);
}

// The tab, as the browser's events tell of it.

const tab = {
  /** The latest navigation. @type {Navigation} */
  navigation: { url: "about:blank", status: null },
  isLoading: false,
  /** Set while the page has asked for a navigation that has not begun. @type {NodeJS.Timeout | undefined} */
  intent: undefined,
  /** The HTTP status of the document that it shows. @type {number | null} */
  status: null,
  /** @type {Dialog | undefined} */
  dialog: undefined,
  /** The answer for the next dialog. @type {Answer | undefined} */
  answer: undefined,
  /** The latest step of an action. A dialog that it opens holds it up. @type {Promise<unknown>} */
  step: Promise.resolve(),
  /** The keys that are down. @type {Set<string>} */
  keys: new Set(),
  /** The requests that have had no reply. @type {Set<Request>} */
  open: new Set(),
  /** When any request last began, was answered or ended, and when a call or a script did. */
  lastActive: { any: 0, calls: 0 },
  /** The fetch and XHR calls since the last `nav`. @type {Map<Request, Call>} */
  calls: new Map(),
  lastCallId: 0,
};

/** Playwright tells of a navigation only once its request has left, which is too late for the step after a click. */
async function watchNavigations() {
  const main = (await devtools.send("Page.getFrameTree")).frameTree.frame.id;
  /** @type {(isLoading: boolean) => void} */
  const setLoading = (isLoading) => {
    tab.isLoading = isLoading;
    changed();
  };
  const dropIntent = () => {
    clearTimeout(tab.intent);
    tab.intent = undefined;
    changed();
  };
  let isCommitted = false;
  devtools.on("Page.frameRequestedNavigation", ({ frameId, disposition, url }) => {
    if (frameId !== main || disposition !== "currentTab" || !url.startsWith("http")) return;
    clearTimeout(tab.intent);
    tab.intent = setTimeout(dropIntent, INTENT);
  });
  devtools.on("Page.frameStartedNavigating", ({ frameId, url, navigationType }) => {
    if (frameId !== main || /sameDocument/i.test(navigationType)) return;
    [tab.navigation, isCommitted] = [{ url, status: null }, false];
    setLoading(true);
    dropIntent();
  });
  devtools.on("Page.frameNavigated", ({ frame }) => {
    if (frame.id !== main) return;
    [tab.status, isCommitted] = [tab.navigation.status, true];
    // The old document's requests may never be reported as ended.
    tab.open.clear();
    if (!frame.unreachableUrl) tab.navigation.url = frame.url + (frame.urlFragment ?? "");
  });
  devtools.on("Page.domContentEventFired", () => isCommitted && setLoading(false));
  // A 204 or a download ends like this, and leaves the page as it was.
  devtools.on("Page.frameStoppedLoading", ({ frameId }) => frameId === main && setLoading(false));
  devtools.on("Page.windowOpen", ({ url }) => {
    note(`the page opened ${withoutSecrets(url)} in another tab; this one stays where it is`);
  });
  await devtools.send("Page.enable");
}

function watchRequests() {
  page.on("request", (request) => {
    if (request.isNavigationRequest() && request.frame() === page.mainFrame()) {
      Object.assign(tab.navigation, { request, url: request.url(), status: null });
    }
    tab.open.add(request);
    markActive(request);
    if (!["fetch", "xhr"].includes(request.resourceType())) return;
    tab.calls.set(request, { id: ++tab.lastCallId, request, began: Date.now(), finished: false });
    if (tab.calls.size > MAX_CALLS) tab.calls.delete([...tab.calls.keys()][0]);
  });
  page.on("response", (response) => {
    if (response.request() === tab.navigation.request) tab.navigation.status = response.status();
    const call = tab.calls.get(response.request());
    if (call) call.response = response;
    // A stream never ends, and neither does a reply that the page does not read.
    tab.open.delete(response.request());
    markActive(response.request());
  });
  page.on("requestfinished", onRequestEnd);
  page.on("requestfailed", onRequestEnd);
}

/** @param {Request} request */
function onRequestEnd(request) {
  const reason = request.failure()?.errorText;
  if (request === tab.navigation.request && reason && reason !== "net::ERR_ABORTED") {
    tab.navigation.failure = cannotLoad(request.url(), reason);
  }
  const call = tab.calls.get(request);
  if (call) call.finished = true;
  tab.open.delete(request);
  markActive(request);
}

/** @param {Request} request */
const isCallOrScript = (request) => ["fetch", "xhr", "script"].includes(request.resourceType());

/** @param {Request} request */
function markActive(request) {
  tab.lastActive.any = Date.now();
  if (isCallOrScript(request)) tab.lastActive.calls = Date.now();
}

/** @param {Dialog} dialog */
function onDialog(dialog) {
  // "Leave this page?" only asks whether the tap meant what it did.
  if (dialog.type() === "beforeunload") reply(dialog, { accept: true, text: null });
  else if (dialog.page() !== page) reply(dialog, { accept: false, text: null });
  else if (tab.answer) {
    reply(dialog, tab.answer);
    tab.answer = undefined;
  } else tab.dialog = dialog;
  changed();
}

/** @type {(dialog: Dialog, answer: Answer) => Promise<void>} */
function reply(dialog, { accept, text }) {
  // It may have gone with its document.
  return (accept ? dialog.accept(text ?? dialog.defaultValue()) : dialog.dismiss()).catch(() => {});
}

/** @type {(url: string, reason: string) => Failure} */
const cannotLoad = (url, reason) => failure("network", `cannot load ${withoutSecrets(url)}: ${reason}`);

/**
 * An address without its query, fragment or password, for a message.
 * @param {string} url
 */
const withoutSecrets = (url) => url.replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//");

// Waiting. An open dialog stops its page, so each request either gives way to one or dismisses it.

const changes = new EventEmitter().setMaxListeners(0);
const changed = () => changes.emit("change");

/** @param {() => unknown} isMet */
async function until(isMet) {
  while (!isMet()) await once(changes, "change");
}

/** Waits until no navigation is under way. Fails if the last one did, since Chromium's error page is not the site's. */
async function ready() {
  await until(() => !tab.isLoading && !tab.intent);
  if (tab.navigation.failure) throw tab.navigation.failure;
}

/** Returns once the page has told of all that the last step set off. Any command's reply follows its events. */
async function catchUp() {
  tab.lastActive = { any: Date.now(), calls: Date.now() };
  let isAnswered = false;
  const finish = () => {
    isAnswered = true;
    changed();
  };
  devtools.send("Page.enable").then(finish, finish);
  // A navigation holds the reply back until it commits.
  await until(() => isAnswered || tab.isLoading);
}

/**
 * Gives the result of the work, or DIALOG as soon as one is open.
 * @template T
 * @param {Promise<T>} work
 */
async function yielding(work) {
  let isDone = false;
  const finish = () => {
    isDone = true;
    changed();
  };
  work.then(finish, finish);
  await until(() => isDone || tab.dialog);
  return isDone ? work : DIALOG;
}

/**
 * Does the work, and dismisses each dialog that stands in its way.
 * @template T
 * @param {() => Promise<T>} begin
 */
async function dismissing(begin) {
  // The step that opened a dialog may have a key or a button still to release.
  const work = tab.dialog ? tab.step.then(begin) : begin();
  for (;;) {
    const result = await yielding(work);
    if (result !== DIALOG) return /** @type {T} */ (result);
    const { dialog } = tab;
    if (!dialog) continue;
    tab.dialog = undefined;
    note(`dismissed the page's ${dialog.type()}(${JSON.stringify(dialog.message().slice(0, 120))})`);
    await reply(dialog, { accept: false, text: null });
  }
}

/**
 * Does a step of an action, and returns once the page has seen it or has opened a dialog.
 * @template T
 * @param {() => Promise<T>} begin
 */
function step(begin) {
  const work = begin().finally(catchUp);
  tab.step = work.catch(() => {});
  return yielding(work);
}

// Navigation and scripts.

/** @param {string} url */
async function navigate(url) {
  const before = tab.navigation;
  tab.calls.clear();
  // How a navigation ended is in its events. Only a refusal to start one is not.
  await page.goto(url, { waitUntil: "commit" }).catch((error) => {
    if (tab.navigation === before) throw cannotLoad(url, reasonOf(error));
  });
  // A change of fragment alone keeps the document.
  if (tab.navigation === before) return { url, status: tab.status };
  await until(() => !tab.isLoading && !tab.intent);
  const { url: landed, status, failure: fault } = tab.navigation;
  if (status && /ERR_HTTP_RESPONSE_CODE_FAILURE|ERR_INVALID_AUTH_CREDENTIALS/.test(fault?.message ?? "")) {
    await showEmpty(landed, status);
  } else if (fault) throw fault;
  else if (status === null && url.startsWith("http")) throw cannotLoad(url, "the navigation was cancelled");
  return { url: landed, status };
}

/**
 * Puts an empty document in the place of Chromium's own page for an error status with no body, or for a demand for
 * HTTP authentication. The site is not asked again.
 * @param {string} url
 * @param {number} status
 */
async function showEmpty(url, status) {
  const isPage = (/** @type {URL} */ asked) => asked.href === url.split("#")[0];
  await page.route(isPage, (route) => route.fulfill({ status, contentType: "text/html", body: "<!doctype html>" }));
  await page.goto(url, { waitUntil: "domcontentloaded" }).finally(() => page.unroute(isPage));
}

/**
 * The frame that a list of expressions leads to, if it is there.
 * @param {string[]} owners
 */
async function frameAt(owners) {
  await ready();
  let frame = page.mainFrame();
  for (const owner of owners) {
    const handle = await frame.evaluateHandle(owner);
    const inner = await handle.asElement()?.contentFrame();
    handle.dispose().catch(() => {});
    // Playwright would wait for a frame whose first document has not come.
    if (!inner?.url()) return undefined;
    frame = inner;
  }
  return frame;
}

/** @type {(owners: string[], source: string) => Promise<unknown>} */
async function evaluateIn(owners, source) {
  try {
    const frame = await frameAt(owners);
    return frame ? await frame.evaluate(source) : LOST;
  } catch (error) {
    // tap's scripts catch the page's errors, so these words are Playwright's own.
    if (/context was destroyed|frame (was|got) detached/i.test(reasonOf(error))) return LOST;
    throw error;
  }
}

// Input.

/**
 * Presses or releases a key.
 * @type {(key: string, isDown: boolean) => Promise<void>}
 */
async function stroke(key, isDown) {
  if (isDown) tab.keys.add(key);
  else tab.keys.delete(key);
  if (/^[\n -~]+$/.test(key)) return isDown ? page.keyboard.down(key) : page.keyboard.up(key);
  // Playwright has only the keys of a US keyboard.
  await devtools.send("Input.dispatchKeyEvent", { type: isDown ? "rawKeyDown" : "keyUp", key });
  if (isDown) await page.keyboard.insertText(key);
}

/**
 * Sends a key's events, with the modifiers held around them.
 * @type {(key: string, action: string, modifiers: number) => Promise<void>}
 */
async function press(key, action, modifiers) {
  const held = Object.entries(MODIFIERS).flatMap(([name, bit]) => (modifiers & bit && !tab.keys.has(name) ? name : []));
  for (const modifier of held) await stroke(modifier, true);
  const name = key.length === 1 ? characterOf(key) : key;
  try {
    if (action !== "up") await stroke(name, true);
    if (action !== "down") await stroke(name, false);
  } finally {
    for (const modifier of held.toReversed()) await stroke(modifier, false);
  }
}

/**
 * What a character's key gives under the modifiers that are down. Playwright would send it as it is.
 * @param {string} key
 */
function characterOf(key) {
  if (tab.keys.has("Shift")) return SHIFTED[PLAIN.indexOf(key)] ?? key.replace(/[a-z]/, key.toUpperCase());
  // "Control+A" means the key with that letter, and no Shift.
  return ["Alt", "Control", "Meta"].some((modifier) => tab.keys.has(modifier)) ? key.toLowerCase() : key;
}

/**
 * Types key by key, and fails if a dialog cuts that short.
 * @param {string} text
 */
async function type(text) {
  const unsent = [...text.replaceAll("\r\n", "\n")];
  await step(async () => {
    for (let character = unsent.shift(); character; character = unsent.shift()) {
      // The Tab key would move the focus.
      await (character === "\t" ? page.keyboard.insertText(character) : press(character, "press", 0));
    }
  });
  const count = unsent.splice(0).length;
  if (!count) return;
  const message = `a dialog opened with ${count} character${count === 1 ? "" : "s"} still to type`;
  throw failure("not_actionable", message, "Call `dialog` beforehand, so that it is answered at once.");
}

// The protocol's methods.

/** @type {Record<string, (params: any) => Promise<unknown>>} */
const METHODS = {
  nav: ({ url }) => dismissing(() => navigate(url)),

  async eval({ source, frame = [], yields }) {
    if (!yields) return dismissing(() => evaluateIn(frame, source));
    return tab.dialog ? DIALOG : step(() => evaluateIn(frame, source));
  },

  async pointer({ x, y, action }) {
    await dismissing(ready);
    await step(async () => {
      await page.mouse.move(x, y);
      if (action === "click" || action === "down") await page.mouse.down();
      if (action === "click" || action === "up") await page.mouse.up();
    });
  },

  async keyboard({ key, action, modifiers }) {
    await dismissing(ready);
    if (action === "type") await type(key);
    else await step(() => (action === "insertText" ? page.keyboard.insertText(key) : press(key, action, modifiers)));
  },

  screenshot: ({ fullPage }) =>
    dismissing(async () => {
      await ready();
      return `data:image/png;base64,${(await page.screenshot({ fullPage, caret: "initial" })).toString("base64")}`;
    }),

  cookies: ({ url }) => dismissing(() => page.context().cookies(url)),

  setCookies: ({ cookies }) => page.context().addCookies(cookies),

  async dialog(answer) {
    const { dialog } = tab;
    [tab.dialog, tab.answer] = [undefined, dialog ? undefined : answer];
    if (!dialog) return;
    const interrupted = tab.step;
    await step(() => reply(dialog, answer).then(() => interrupted));
  },

  async upload({ input, files }) {
    await step(async () => {
      const handle = await (await frameAt(input.frame))?.evaluateHandle(input.source);
      const element = handle?.asElement();
      if (!element) throw failure("not_found", "the file input left the page");
      await element.setInputFiles(files).finally(() => element.dispose());
    });
  },

  waitForNetwork: ({ timeout, idle, callsOnly }) =>
    dismissing(async () => {
      const began = Date.now();
      for (;;) {
        const isBusy = tab.isLoading || [...tab.open].some((request) => !callsOnly || isCallOrScript(request));
        // A request that an action has set off may not have begun.
        const since = callsOnly ? tab.lastActive.calls : Math.max(tab.lastActive.any, began);
        if (!isBusy && Date.now() - since >= idle) return true;
        if (Date.now() - began >= timeout) return false;
        await sleep(POLL);
      }
    }),

  requests: async () =>
    [...tab.calls.values()].map(({ id, request, began, response, finished }) => ({
      id,
      method: request.method(),
      url: request.url(),
      began,
      headers: request.headers(),
      body: request.postData(),
      status: response?.status() ?? null,
      type: response?.headers()["content-type"]?.split(";")[0].trim().toLowerCase() ?? null,
      finished,
    })),

  async response({ id }) {
    const call = [...tab.calls.values()].find((candidate) => candidate.id === id);
    if (call && !call.finished) return null;
    const broken = call?.request.failure();
    if (call && broken) throw cannotLoad(call.request.url(), broken.errorText);
    const text = await dismissing(async () => call?.response?.text().catch(() => undefined));
    if (text === undefined) throw failure("not_found", "the browser no longer has that reply", "Ask for it sooner.");
    return text;
  },
};

// JSON-RPC on standard input and output.

/** @param {object} message */
const write = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

/**
 * tap prints it as a warning.
 * @param {string} text
 */
const note = (text) => write({ method: "note", params: { text } });

let headed = false;
/**
 * The browser starts at the first request that needs it.
 * @type {Promise<void> | undefined}
 */
let started;

/** @param {{id: number, method: string, params: any}} request */
async function answer({ id, method, params }) {
  if (method === "capabilities") {
    headed = params.headed;
    return write({ id, result: { kernel: KERNEL, scripts: true, overrides: OVERRIDES } });
  }
  if (!Object.hasOwn(METHODS, method)) return write({ id, error: { code: -32601, message: `no method ${method}` } });
  try {
    started ??= start(headed);
    await started;
    write({ id, result: (await METHODS[method](params)) ?? null });
  } catch (error) {
    const { code = "", hint } = /** @type {Failure} */ (error);
    const data = { code: CODES.includes(code) ? code : "script", hint };
    write({ id, error: { code: -32000, message: reasonOf(error), data } });
  }
}

// Playwright ends the browser as this process exits.
const requests = readline.createInterface({ input: process.stdin });
requests.on("line", (line) => answer(JSON.parse(line)));
requests.on("close", () => process.exit());
process.on("SIGTERM", () => process.exit());
