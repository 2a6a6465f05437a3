// The `window` of a static page, and the scope in which its code runs.

import { leaveToBrowser } from "../stored-login.js";
import { escapeIdentifier } from "./css.js";
import { namedElement, windows } from "./document.js";
import { isRefused, LANGUAGE, mayBeInterface, REFUSED_CONSTRUCTORS, SHARED } from "./globals.js";
import { interfaces } from "./interface.js";
import { locationOf } from "./location.js";
import { isIndex } from "./names.js";
import { openPage } from "./open.js";
import { isImplicitKey, refuse, sealed } from "./page.js";
import { parserFor } from "./parser.js";
import { webStorage } from "./storage.js";
import { NodeFilter } from "./walker.js";

/** @typedef {import("./page.js").Page} Page */
/** @typedef {{page: Page, window: object, tree: () => import("./tree.js").Tree}} Context */

const FRAME_MS = 16;

/** @param {Context} context @param {"local" | "session"} type */
function storage({ page, tree }, type) {
  const stored = type === "local" ? page.storedItems() : undefined;
  if (stored)
    return webStorage(new Map(Object.entries(stored)), { onWrite: () => leaveToBrowser("changing local storage") });
  return webStorage(page.storage(type), { onRead: () => tree().noteIfScripted(`${type}Storage`) });
}

/**
 * The members of `window`. Each is built on first use, so the page is downloaded only if one needs it.
 * @type {Record<string, (context: Context) => unknown>}
 */
const MEMBERS = {
  ...Object.fromEntries(
    ["window", "self", "globalThis", "top", "parent"].map((name) => [
      name,
      (/** @type {Context} */ { window }) => window,
    ]),
  ),
  document: ({ tree }) => tree().wrap(0),
  location: ({ page }) => locationOf(page),
  origin: ({ page }) => new URL(page.load().url).origin,
  localStorage: (context) => storage(context, "local"),
  sessionStorage: (context) => storage(context, "session"),
  fetch: ({ page }) => page.fetch,
  DOMParser: ({ page }) => parserFor(page),
  NodeFilter: () => NodeFilter,
  CSS: ({ page }) => sealed(page, "CSS", { escape: escapeIdentifier }),
  navigator: ({ page }) =>
    sealed(page, "navigator", {
      userAgent: page.userAgent,
      appVersion: page.userAgent.replace(/^Mozilla\//, ""),
      appCodeName: "Mozilla",
      appName: "Netscape",
      product: "Gecko",
      vendor: "Google Inc.",
      language: "en-US",
      languages: ["en-US", "en"],
      cookieEnabled: true,
      onLine: true,
    }),
  name: () => "",
  closed: () => false,
  opener: () => null,
  frameElement: () => null,
  alert: () => () => undefined,
  confirm: () => () => false,
  prompt: () => () => null,
  requestAnimationFrame: () => (/** @type {(time: number) => void} */ callback) =>
    setTimeout(() => callback(performance.now()), FRAME_MS),
  cancelAnimationFrame: () => (/** @type {number} */ handle) => clearTimeout(handle),
};

/** Members that assignment leaves as they are. */
const READ_ONLY = new Set(["window", "document", "top", "navigator", "localStorage", "sessionStorage"]);

/** @param {string} name */
const isProvided = (name) => Object.hasOwn(MEMBERS, name) || interfaces.has(name) || SHARED.has(name);

/** @param {Context} context @param {string} name */
function provide(context, name) {
  if (Object.hasOwn(MEMBERS, name)) return MEMBERS[name](context);
  const value = interfaces.get(name) ?? Reflect.get(globalThis, name);
  if (REFUSED_CONSTRUCTORS.has(name)) {
    /** @type {ProxyHandler<any>} */
    const handler = {
      construct: (type, args) => (name === "FormData" && !args[0] ? new type() : refuse(context.page, `new ${name}`)),
    };
    return new Proxy(value, handler);
  }
  // Called inside `with`, a function gets the scope as `this`, which the host's timers reject.
  return typeof value === "function" && /^[a-z]/.test(name) ? value.bind(globalThis) : value;
}

/**
 * Unknown names that were left to the real global object, so that reading one is a ReferenceError. Sloppy code can
 * create them there by assignment; they are moved to the window when next used, and never outlive it.
 * @type {Set<string>}
 */
const implicitGlobals = new Set();

/**
 * The global object of one navigation. Page code runs inside `with (scope)`, with `window` as `this`.
 * @param {Page} page
 * @returns {{window: any, scope: object, tree: () => import("./tree.js").Tree}}
 */
export function openWindow(page) {
  for (const name of implicitGlobals) Reflect.deleteProperty(globalThis, name);
  implicitGlobals.clear();

  /** What scripts have assigned. @type {Record<string | symbol, unknown>} */
  const assigned = Object.create({ [Symbol.toStringTag]: "Window" });
  /** @type {Map<string, unknown>} */
  const provided = new Map();
  /** @type {import("./tree.js").Tree | undefined} */
  let opened;

  function tree() {
    opened ??= openPage(page);
    return opened;
  }

  /** @param {string} name */
  function adopt(name) {
    if (!implicitGlobals.has(name) || !Object.hasOwn(globalThis, name)) return;
    assigned[name] = Reflect.get(globalThis, name);
    Reflect.deleteProperty(globalThis, name);
  }

  /** Whether the name has a meaning that does not depend on the page. @param {string} name */
  function isKnown(name) {
    adopt(name);
    return name in assigned || isProvided(name) || isRefused(name) || LANGUAGE.has(name);
  }

  /**
   * Looks a name up among the page's named elements. It notes that a script could have defined the name, even one that
   * an element has, as Next.js does with `__NEXT_DATA__`.
   * @param {string} name
   */
  function fromPage(name) {
    if (isIndex(name)) refuse(page, "window.frames");
    const element = namedElement(tree(), name, true);
    if (!element && mayBeInterface(name)) page.note(`window.${name}`);
    else tree().noteIfScripted(`window.${name}`);
    return element;
  }

  /** @param {object} _ @param {string | symbol} name */
  function get(_, name) {
    if (isImplicitKey(name)) return assigned[name];
    if (!isKnown(name)) return fromPage(name);
    if (name in assigned) return assigned[name];
    if (LANGUAGE.has(name) && name in globalThis) return Reflect.get(globalThis, name);
    if (!isProvided(name)) refuse(page, `window.${name}`);
    if (!provided.has(name)) provided.set(name, provide({ page, window, tree }, name));
    return provided.get(name);
  }

  /** @param {object} _ @param {string | symbol} name @param {unknown} value */
  function set(_, name, value) {
    if (typeof name === "string") {
      if (name === "location" || (name.startsWith("on") && isRefused(name))) refuse(page, `setting window.${name}`);
      if (READ_ONLY.has(name)) return true;
      adopt(name);
    }
    return Reflect.set(assigned, name, value);
  }

  const window = new Proxy(assigned, {
    get,
    set,
    has: (_, name) => (isImplicitKey(name) ? name in assigned : isKnown(name) || fromPage(name) !== undefined),
    getOwnPropertyDescriptor(_, name) {
      if (isImplicitKey(name)) return Reflect.getOwnPropertyDescriptor(assigned, name);
      const known = isKnown(name);
      if (!known) fromPage(name);
      if (!known || name in assigned) return Reflect.getOwnPropertyDescriptor(assigned, name);
      return { get: () => get(assigned, name), configurable: true };
    },
    ownKeys() {
      tree().noteIfScripted("listing the properties of window");
      for (const name of implicitGlobals) adopt(name);
      return Reflect.ownKeys(assigned);
    },
  });

  const scope = new Proxy(assigned, {
    get,
    set,
    has(_, name) {
      if (typeof name === "symbol" || name === "eval" || name === "arguments") return false;
      if (LANGUAGE.has(name) && name in globalThis) return Object.hasOwn(assigned, name);
      if (isKnown(name) || fromPage(name) !== undefined) return true;
      // The scope hides a global that only the host has, so that it reads as undefined.
      if (name in globalThis) return true;
      implicitGlobals.add(name);
      return false;
    },
  });

  windows.set(page, window);
  return { window, scope, tree };
}
