// A run on `http` with a browser's logins. It only reads, and leaves to the browser whatever must happen once, or be kept.
import { TapError } from "./error.js";

/** @import { PageTokens } from "./host.js" */

/** What each signed-in page last held, by its origin. It is null in any other run. @type {Record<string, PageTokens> | null} */
let pages = null;
/** @type {TapError | undefined} */
let refusal;

/** @param {typeof pages} stored */
export function useStoredPages(stored) {
  pages = stored;
}

export const hasStoredLogin = () => pages !== null;

export const storedOrigins = () => Object.keys(pages ?? {});

/** @param {string} origin @returns {PageTokens | undefined} */
export const storedPage = (origin) => pages?.[origin];

/**
 * Throws in such a run, so that the browser takes over.
 * @param {string} what
 */
export function leaveToBrowser(what) {
  if (!pages) return;
  refusal ??= new TapError("unsupported", `with a login, ${what} needs a browser`);
  throw refusal;
}

/** The first error of `leaveToBrowser`, which the tap may have caught. */
export const browserRefusal = () => refusal;
