// A runtime for tap that drives Firefox over WebDriver BiDi. It supplies the primitives alone, and tap composes every
// operation on them. It needs Node 20 and no package. docs/own-runtime.md describes the protocol.
//
//   tap runtime add firefox -- node /path/to/firefox.mjs
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

/** @typedef {Error & {code?: string, hint?: string}} Failure */
/** @typedef {{id: string, url: string, status: number | null, committed?: boolean, failure?: Failure}} Navigation */
/** @typedef {{context: string, type: string, message: string}} Dialog */

const VIEWPORT = { width: 1280, height: 800 };
/** The first byte of a WebSocket frame that holds a whole text message. */
const TEXT_FRAME = 0x81;
/** The milliseconds after which a new tab that has not begun to load a page is taken to stay blank. */
const POPUP_WAIT = 1000;
/** The protocol's error codes. */
const CODES = ["network", "timeout", "script", "not_found", "not_actionable", "no_browser", "unsupported"];
const LOST = { outcome: "lost" };
const DIALOG = { outcome: "dialog" };

/** These add to the preferences that Firefox sets for any automation, which turn off most of its background traffic. */
const PREFERENCES = {
  // The rest of that traffic.
  "app.normandy.enabled": false,
  "browser.safebrowsing.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "messaging-system.rsexperimentloader.enabled": false,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  // Pages, processes and disk writes that would only slow the start.
  "browser.aboutwelcome.enabled": false,
  "browser.cache.disk.enable": false,
  "browser.newtab.preload": false,
  "browser.newtabpage.enabled": false,
  "browser.preonboarding.enabled": false,
  "browser.startup.page": 0,
  "browser.urlbar.quicksuggest.enabled": false,
  "dom.ipc.processPrelaunch.enabled": false,
  "extensions.webextensions.remote": false,
  "places.history.enabled": false,
  "toolkit.storage.synchronous": 0,
  // BiDi's input stays in the process of the document that it is sent to, so a page's frames have to share that process.
  "fission.autostart": false,
  // Firefox would run a script again in the next document, if the first went before the script had answered.
  "remote.retry-on-abort": false,
  // A page that history brings back loads anew, and so is announced like any other.
  "browser.sessionhistory.max_total_viewers": 0,
  // The page keeps the focus, whatever it opens or downloads.
  "browser.download.alwaysOpenPanel": false,
  "browser.link.open_newwindow.restriction": 0,
  "browser.tabs.loadDivertedInBackground": true,
  // "Leave this page?" only asks whether the tap meant what it did.
  "dom.disable_beforeunload": true,
  // A link such as mailto: opens no other program.
  "network.protocol-handler.external-default": false,
  "network.protocol-handler.external.mailto": false,
  // JSON is shown as its text.
  "devtools.jsonview.enabled": false,
};

/** The keys that have a name. WebDriver writes each as the character at this offset from U+E000. */
const KEYS = new Map([
  ...Object.entries({ Cancel: 0x01, Help: 0x02, Backspace: 0x03, Tab: 0x04, Clear: 0x05, Enter: 0x06, Shift: 0x08 }),
  ...Object.entries({ Control: 0x09, Alt: 0x0a, Pause: 0x0b, Escape: 0x0c, PageUp: 0x0e, PageDown: 0x0f, End: 0x10 }),
  ...Object.entries({ Home: 0x11, ArrowLeft: 0x12, ArrowUp: 0x13, ArrowRight: 0x14, ArrowDown: 0x15, Insert: 0x16 }),
  ...Object.entries({ Delete: 0x17, Meta: 0x3d, F1: 0x31, F2: 0x32, F3: 0x33, F4: 0x34, F5: 0x35, F6: 0x36 }),
  ...Object.entries({ F7: 0x37, F8: 0x38, F9: 0x39, F10: 0x3a, F11: 0x3b, F12: 0x3c }),
]);
const MODIFIERS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

/** @type {(code: string, message: string, hint?: string) => Failure} */
const failure = (code, message, hint) => Object.assign(new Error(message), { code, hint });

// A WebSocket client (RFC 6455), since Node 20 has none.

/**
 * Connects, and gives a function that sends a text message.
 * @param {string} url
 * @param {(text: string) => void} onMessage
 */
async function openWebSocket(url, onMessage) {
  const key = randomBytes(16).toString("base64");
  const headers = {
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": key,
  };
  const [, socket] = await once(http.get(url.replace("ws:", "http:"), { headers, agent: false }), "upgrade");
  // A broken connection means that Firefox has ended, which is reported where it is launched.
  socket.setNoDelay(true).on("error", () => {});
  let unread = Buffer.alloc(0);
  socket.on("data", (/** @type {Buffer} */ chunk) => {
    unread = Buffer.concat([unread, chunk]);
    for (let frame = decodeFrame(unread); frame; frame = decodeFrame(unread)) {
      if (unread[0] === TEXT_FRAME) onMessage(unread.toString("utf8", frame.start, frame.end));
      unread = unread.subarray(frame.end);
    }
  });
  return (/** @type {string} */ text) => socket.write(encodeFrame(Buffer.from(text)));
}

/**
 * A client's frame: its length in the shortest of three forms, a mask, and the masked payload.
 * @param {Buffer} payload
 */
function encodeFrame(payload) {
  const [marker, extraBytes] =
    payload.length < 126 ? [payload.length, 0] : payload.length < 65536 ? [126, 2] : [127, 8];
  const length = Buffer.alloc(8);
  length.writeBigUInt64BE(BigInt(payload.length));
  const mask = randomBytes(4);
  const masked = payload.map((byte, index) => byte ^ mask[index % 4]);
  return Buffer.concat([Buffer.of(TEXT_FRAME, 0x80 | marker), length.subarray(8 - extraBytes), mask, masked]);
}

/**
 * Where the first frame's payload lies, once all of it has come. Firefox never splits a message.
 * @param {Buffer} bytes
 */
function decodeFrame(bytes) {
  const start = bytes[1] === 127 ? 10 : bytes[1] === 126 ? 4 : 2;
  if (bytes.length < start) return undefined;
  const length = start === 10 ? Number(bytes.readBigUInt64BE(2)) : start === 4 ? bytes.readUInt16BE(2) : bytes[1];
  return bytes.length < start + length ? undefined : { start, end: start + length };
}

// The browser.

/**
 * Sends a BiDi command. A refusal has BiDi's name for it as its `code`.
 * @type {(method: string, params: object) => Promise<any>}
 */
let send;

/**
 * Starts Firefox with a new profile, and gives the address that it listens on.
 * @param {boolean} headed
 */
async function launch(headed) {
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), "firefox-"));
  // A download goes with the profile, and not to the user's own folder.
  const preferences = { ...PREFERENCES, "browser.download.folderList": 2, "browser.download.dir": profile };
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  fs.writeFileSync(path.join(profile, "user.js"), lines.join(""));

  const args = ["--profile", profile, "--no-remote", "--remote-debugging-port=0", ...(headed ? [] : ["--headless"])];
  // Without the first, a release of Firefox ignores "services.settings.server".
  const env = { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1", MOZ_CRASHREPORTER_DISABLE: "1" };
  const programs = process.env.FIREFOX ? [process.env.FIREFOX] : ["firefox", "firefox-esr"];
  for (const program of programs) {
    // On about:blank, Firefox would keep the focus in its address bar.
    const firefox = spawn(program, [...args, "data:,"], { env, stdio: ["ignore", "ignore", "pipe"] });
    firefox.on("error", () => {});
    if (firefox.pid === undefined) continue;
    process.on("exit", () => firefox.kill("SIGKILL"));
    return listening(firefox);
  }
  const hint = "Install Firefox, or set FIREFOX to its program.";
  throw failure("no_browser", `cannot start ${programs.join(" or ")}`, hint);
}

/**
 * @param {import("node:child_process").ChildProcessByStdio<null, null, import("node:stream").Readable>} firefox
 * @returns {Promise<string>}
 */
function listening(firefox) {
  return new Promise((resolve) => {
    readline.createInterface({ input: firefox.stderr }).on("line", (line) => {
      const [, address] = /^WebDriver BiDi listening on (\S+)/.exec(line) ?? [];
      if (address) resolve(address);
      else console.error(line);
    });
    // tap shows the end of our standard error.
    firefox.on("exit", (status, signal) => {
      console.error(`Firefox ended with ${signal ?? `status ${status}`}`);
      process.exit(1);
    });
  });
}

/** @param {string} address */
async function connect(address) {
  const replies = new EventEmitter();
  let lastId = 0;
  const post = await openWebSocket(`${address}/session`, (text) => {
    const message = JSON.parse(text);
    if (message.type !== "event") return replies.emit(String(message.id), message);
    EVENTS[message.method]?.(message.params);
    changed();
  });
  send = async (method, params) => {
    const id = ++lastId;
    post(JSON.stringify({ id, method, params }));
    const [reply] = await once(replies, String(id));
    if (reply.type === "error") throw failure(reply.error, reply.message);
    return reply.result;
  };
}

/** @param {boolean} headed */
async function start(headed) {
  await connect(await launch(headed));
  // Any local user can reach the port, but Firefox allows one session. So it is taken at once, and never given up.
  const capabilities = { alwaysMatch: { unhandledPromptBehavior: "ignore" } };
  await send("session.new", { capabilities }).catch((error) => {
    console.error(`Firefox refused a session: ${error.message}`);
    process.exit(1);
  });
  tab.context = (await send("browsingContext.getTree", {})).contexts[0].context;
  await send("browsingContext.navigate", { context: tab.context, url: "about:blank", wait: "complete" });
  await send("session.subscribe", { events: Object.keys(EVENTS) });
  await send("network.addIntercept", { phases: ["authRequired"] });
  // BiDi has no event for a drag and drop, so each document reports one.
  await send("script.addPreloadScript", {
    functionDeclaration: '(report) => addEventListener("dragenter", (event) => event.isTrusted && report(""), true)',
    arguments: [{ type: "channel", value: { channel: "drag" } }],
    sandbox: "tap",
  });
  if (!headed) await send("browsingContext.setViewport", { context: tab.context, viewport: VIEWPORT });
}

// The tab, as Firefox's events tell of it.

const tab = {
  context: "",
  /** The latest navigation. @type {Navigation} */
  navigation: { id: "", url: "about:blank", status: null },
  isLoading: false,
  /** The HTTP status of the document that it shows. @type {number | null} */
  status: null,
  /** @type {Dialog | undefined} */
  dialog: undefined,
  /** The latest step of an action. A dialog that it opens holds it up. @type {Promise<unknown>} */
  step: Promise.resolve(),
  /** The keys that are down. @type {Set<string>} */
  keys: new Set(),
  /** Whether the button, since it went down, has begun an HTML drag and drop. */
  isDragging: false,
  /** The other tabs that the page has opened, and their frames. @type {Set<string>} */
  popups: new Set(),
  /** Those that the user has yet to hear of. @type {Set<string>} */
  unreported: new Set(),
};

/** @type {Record<string, (event: any) => void>} */
const EVENTS = {
  "browsingContext.navigationStarted"({ context, navigation, url }) {
    if (url !== "about:blank") reportPopup(context, url);
    // An address such as mailto: starts a navigation that never ends.
    if (context !== tab.context || !/^(https?|about|blob):/.test(url)) return;
    tab.navigation = { id: navigation, url, status: null };
    tab.isLoading = true;
  },
  "network.responseStarted"({ navigation, response }) {
    if (navigation === tab.navigation.id) Object.assign(tab.navigation, { url: response.url, status: response.status });
  },
  "network.fetchError"({ navigation, errorText }) {
    if (navigation !== tab.navigation.id) return;
    // A 204 aborts the navigation, and leaves the page as it was.
    if (errorText !== "NS_BINDING_ABORTED") tab.navigation.failure = cannotLoad(tab.navigation.url, errorText);
    else if (!tab.navigation.committed) tab.isLoading = false;
  },
  "browsingContext.navigationCommitted"({ navigation, url }) {
    if (navigation !== tab.navigation.id) return;
    tab.navigation.committed = true;
    tab.status = tab.navigation.status;
    const [, reason] = /^about:\w+\?e=(\w+)/.exec(url) ?? [];
    if (reason) tab.navigation.failure ??= cannotLoad(tab.navigation.url, reason);
  },
  "browsingContext.domContentLoaded"({ navigation }) {
    // Before the commit, this is the old document's event under the new navigation's id.
    if (navigation === tab.navigation.id && tab.navigation.committed) tab.isLoading = false;
  },
  "browsingContext.downloadWillBegin"({ navigation }) {
    if (navigation === tab.navigation.id) tab.isLoading = false;
  },
  "browsingContext.contextCreated"({ context, parent, originalOpener }) {
    if (parent ? !tab.popups.has(parent) : !originalOpener) return;
    tab.popups.add(context);
    if (parent) return;
    tab.unreported.add(context);
    setTimeout(reportPopup, POPUP_WAIT, context, "about:blank");
  },
  "browsingContext.userPromptOpened"(dialog) {
    if (tab.popups.has(dialog.context)) dismiss(dialog);
    else tab.dialog = dialog;
  },
  "script.message"({ channel }) {
    if (channel === "drag") tab.isDragging = true;
  },
  "network.authRequired"({ request }) {
    // No one is there to type a password, so the 401 itself becomes the reply.
    send("network.continueWithAuth", { request: request.request, action: "cancel" }).catch(() => {});
  },
};

/** @type {(url: string, reason: string) => Failure} */
const cannotLoad = (url, reason) => failure("network", `cannot load ${withoutSecrets(url)}: ${reason}`);

/**
 * An address without its query, fragment or password, for a message.
 * @param {string} url
 */
const withoutSecrets = (url) => url.replace(/[?#].*/, "").replace(/\/\/[^/]*@/, "//");

/** @type {(context: string, url: string) => void} */
function reportPopup(context, url) {
  if (!tab.unreported.delete(context)) return;
  note(`the page opened ${withoutSecrets(url)} in another tab; this one stays where it is`);
  changed();
}

// Waiting. An open dialog stops its page, so each request either gives way to one or dismisses it.

const changes = new EventEmitter().setMaxListeners(0);
const changed = () => changes.emit("change");

/** @param {() => unknown} isMet */
async function until(isMet) {
  while (!isMet()) await once(changes, "change");
}

/** Waits until no navigation is under way. Fails if the last one did, since Firefox's error page is not the site's. */
async function ready() {
  await until(() => !tab.isLoading);
  if (tab.navigation.failure) throw tab.navigation.failure;
}

/** Returns once Firefox has told of all that the last step set off. A form, for one, is sent in a later task. */
async function catchUp() {
  // A sandbox has timers even where the page has replaced its own.
  const target = { context: tab.context, sandbox: "tap" };
  const expression = "new Promise((resolve) => setTimeout(resolve))";
  await send("script.evaluate", { expression, target, awaitPromise: true }).catch(() => {});
  await until(() => tab.unreported.size === 0);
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
  // Firefox would run a script even under a dialog, ahead of the handler that opened it.
  const work = tab.dialog ? tab.step.then(begin) : begin();
  for (;;) {
    const result = await yielding(work);
    if (result !== DIALOG) return /** @type {T} */ (result);
    const { dialog } = tab;
    if (!dialog) continue;
    tab.dialog = undefined;
    note(`dismissed the page's ${dialog.type}(${JSON.stringify(dialog.message.slice(0, 120))})`);
    await dismiss(dialog);
  }
}

/** @param {Dialog} dialog */
function dismiss({ context }) {
  // It may have gone with its document.
  return send("browsingContext.handleUserPrompt", { context, accept: false }).catch(() => {});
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

// Scripts.

/**
 * The value of an expression, in BiDi's form.
 * @type {(context: string, expression: string) => Promise<any>}
 */
async function evaluate(context, expression) {
  const reply = await send("script.evaluate", { expression, target: { context }, awaitPromise: true });
  if (reply.type === "exception") throw failure("script", reply.exceptionDetails.text);
  return reply.result;
}

/**
 * The id of the frame whose element an expression gives.
 * @type {(context: string, owner: string) => Promise<string | undefined>}
 */
async function frameOf(context, owner) {
  return (await evaluate(context, `(${owner}\n)?.contentWindow`)).value?.context;
}

/** @type {(frame: string[], source: string) => Promise<string | typeof LOST>} */
async function evaluateIn(frame, source) {
  await ready();
  try {
    let context = tab.context;
    for (const owner of frame) {
      const inner = await frameOf(context, owner);
      if (!inner) return LOST;
      context = inner;
    }
    return (await evaluate(context, source)).value;
  } catch (error) {
    if (/** @type {Failure} */ (error).code === "no such frame") return LOST;
    throw error;
  }
}

// Input.

/** @type {(type: "pointer" | "key", actions: object[]) => Promise<void>} */
async function perform(type, actions) {
  await send("input.performActions", { context: tab.context, actions: [{ type, id: type, actions }] }).catch(
    (error) => {
      if (error.code === "move target out of bounds")
        throw failure("not_actionable", "that point is outside the viewport");
      // The input has had its effect if the document went.
      if (error.code !== "no such frame") throw error;
    },
  );
}

/**
 * The action that presses or releases a key.
 * @type {(key: string, isDown: boolean) => object}
 */
function stroke(key, isDown) {
  const offset = KEYS.get(key === "\n" ? "Enter" : key);
  if (!offset && [...key].length > 1) throw failure("unsupported", `WebDriver has no key named ${key}`);
  if (isDown) tab.keys.add(key);
  else tab.keys.delete(key);
  return { type: isDown ? "keyDown" : "keyUp", value: offset ? String.fromCharCode(0xe000 + offset) : key };
}

/**
 * Sends a key's events, with the modifiers held around them.
 * @type {(key: string, action: string, modifiers: number) => Promise<void>}
 */
async function press(key, action, modifiers) {
  const held = Object.entries(MODIFIERS).flatMap(([name, bit]) => (modifiers & bit && !tab.keys.has(name) ? name : []));
  // "Control+A" means the key with that letter, and no Shift.
  const isShortcut = modifiers & ~MODIFIERS.Shift && /^[A-Z]$/.test(key);
  const name = isShortcut ? key.toLowerCase() : key;
  const own = [...(action === "up" ? [] : [stroke(name, true)]), ...(action === "down" ? [] : [stroke(name, false)])];
  const before = held.map((modifier) => stroke(modifier, true));
  const after = held.toReversed().map((modifier) => stroke(modifier, false));
  await perform("key", [...before, ...own, ...after]);
  if (key === "Tab") await keepFocus();
}

/**
 * Tab on a page's last control moves the focus to Firefox's toolbar, after which keys no longer press buttons. Only a
 * change of tabs brings it back.
 */
async function keepFocus() {
  if ((await evaluate(tab.context, "document.hasFocus()").catch(() => undefined))?.value !== false) return;
  const { context } = await send("browsingContext.create", { type: "tab" });
  await send("browsingContext.activate", { context: tab.context });
  await send("browsingContext.close", { context });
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
      await (character === "\t" ? insertText(character) : press(character, "press", 0));
    }
  });
  const count = unsent.splice(0).length;
  if (!count) return;
  const message = `a dialog opened with ${count} character${count === 1 ? "" : "s"} still to type`;
  throw failure("not_actionable", message, "Call `dialog` beforehand, so that it is answered at once.");
}

/** Runs in the page: the element that has the focus, through shadow roots. */
function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/**
 * Runs in the page. BiDi cannot enter text without keys, but the editing command can. That command sends no
 * `beforeinput`, which is where some editors take their text.
 * @param {Element | null} field
 * @param {string} data
 */
function insert(field, data) {
  const details = { data, inputType: "insertText", bubbles: true, cancelable: true, composed: true };
  if (field?.dispatchEvent(new InputEvent("beforeinput", details))) document.execCommand("insertText", false, data);
}

/**
 * Enters text in the frame that has the focus.
 * @param {string} text
 */
async function insertText(text, context = tab.context) {
  const inner = await frameOf(context, `(${focused})()`);
  if (inner) await insertText(text, inner);
  else await evaluate(context, `(${insert})((${focused})(), ${JSON.stringify(text)})`);
}

// The protocol's methods.

/** @type {Record<string, (params: any) => Promise<unknown>>} */
const METHODS = {
  nav: ({ url }) =>
    dismissing(async () => {
      const before = tab.navigation;
      // How a navigation ended is in its events. Only a refusal to start one is not.
      await send("browsingContext.navigate", { context: tab.context, url, wait: "none" }).catch((error) => {
        if (tab.navigation === before) throw cannotLoad(url, error.message);
      });
      // A change of fragment alone keeps the document.
      if (tab.navigation === before) return { url, status: tab.status };
      await ready();
      const { url: landed, status, committed } = tab.navigation;
      if (status === null && !committed) throw cannotLoad(url, "the navigation was cancelled");
      return { url: landed, status };
    }),

  async eval({ source, frame = [], yields }) {
    if (!yields) return dismissing(() => evaluateIn(frame, source));
    return tab.dialog ? DIALOG : step(() => evaluateIn(frame, source));
  },

  async pointer({ x, y, action }) {
    /** @type {object[]} */
    const actions = [{ type: "pointerMove", x, y }];
    if (action === "click" || action === "down") actions.push({ type: "pointerDown", button: 0 });
    if (action === "click" || action === "up") actions.push({ type: "pointerUp", button: 0 });
    await dismissing(ready);
    await step(() => perform("pointer", actions));
    if (action === "move" || !tab.isDragging) return;
    tab.isDragging = false;
    // Firefox ends such a drag without its `drop` event, which must not pass for success.
    throw failure("unsupported", "Firefox cannot drop a draggable element", "Use --runtime chrome.");
  },

  async keyboard({ key, action, modifiers }) {
    await dismissing(ready);
    if (action === "type") await type(key);
    else await step(async () => (action === "insertText" ? insertText(key) : press(key, action, modifiers)));
  },

  screenshot: ({ fullPage }) =>
    dismissing(async () => {
      await ready();
      const origin = fullPage ? "document" : "viewport";
      const { data } = await send("browsingContext.captureScreenshot", { context: tab.context, origin });
      return `data:image/png;base64,${data}`;
    }),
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
 * Firefox starts at the first request that needs it, so a run that opens no page costs nothing.
 * @type {Promise<void> | undefined}
 */
let started;

/** @param {{id: number, method: string, params: any}} request */
async function answer({ id, method, params }) {
  if (method === "capabilities") {
    headed = params.headed;
    return write({ id, result: { kernel: Object.keys(METHODS), scripts: true, overrides: [] } });
  }
  if (!Object.hasOwn(METHODS, method)) return write({ id, error: { code: -32601, message: `no method ${method}` } });
  try {
    started ??= start(headed);
    await started;
    write({ id, result: (await METHODS[method](params)) ?? null });
  } catch (error) {
    const { message, code = "", hint } = /** @type {Failure} */ (error);
    const data = { code: CODES.includes(code) ? code : "script", hint };
    write({ id, error: { code: -32000, message, data } });
  }
}

const requests = readline.createInterface({ input: process.stdin });
requests.on("line", (line) => answer(JSON.parse(line)));
requests.on("close", () => process.exit());
process.on("SIGTERM", () => process.exit());
