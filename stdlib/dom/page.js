// What the static DOM needs from its host, and how it refuses what only a browser can do.

import { TapError } from "../error.js";

/**
 * One navigation of the `http` runtime.
 * @typedef {object} Page
 * @property {string} url As requested.
 * @property {() => {url: string, contentType: string, charset: string, source: Uint8Array, referrer: string}} load
 *   Downloads the page on its first call.
 * @property {typeof fetch} fetch
 * @property {() => string} cookie
 * @property {(text: string) => void} setCookie
 * @property {string} userAgent
 * @property {(type: "local" | "session") => Map<string, string>} storage
 * @property {() => Record<string, string> | undefined} storedItems The local storage that a browser last had for it.
 * @property {(what: string) => void} note Records that a browser might have answered differently.
 * @property {(isText: boolean) => void} willParse Throws for a text that could not be decoded.
 */

/**
 * Throws `unsupported` for something that only a browser can do. The host is told first, in case the script catches the
 * error.
 * @param {Page | null} page
 * @param {string} what
 * @returns {never}
 */
export function refuse(page, what) {
  page?.note(what);
  const hint = page
    ? "a browser runtime would serve this: run with `--runtime chrome`"
    : "a parsed document is read-only and has no layout; a browser runtime would serve this inside `page.eval`";
  throw new TapError("unsupported", `${what} is not available in the static DOM`, hint);
}

/**
 * Whether the key is one that JavaScript reads implicitly from any object that it awaits, prints or serialises.
 * @param {string | symbol} key
 * @returns {key is symbol | "then" | "toJSON"}
 */
export const isImplicitKey = (key) => typeof key === "symbol" || key === "then" || key === "toJSON";

/**
 * Makes `object` refuse every write, and every read of a member that it lacks.
 * @template {object} T
 * @param {Page | null} page
 * @param {string} label
 * @param {T} object
 * @returns {T}
 */
export function sealed(page, label, object) {
  return new Proxy(object, {
    get: (target, key) =>
      key in target || isImplicitKey(key) ? Reflect.get(target, key) : refuse(page, `${label}.${key}`),
    has: (target, key) => key in target || (!isImplicitKey(key) && refuse(page, `${label}.${key}`)),
    set: (_, key) => refuse(page, `setting ${label}.${String(key)}`),
  });
}
