import { locate } from "./targets.js";

/** @param {string} selector */
export function matchesSelector(selector) {
  return document.querySelector(selector) !== null;
}

/**
 * @param {string} target
 * @param {boolean} live
 */
export function isPresent(target, live) {
  return locate(target, live) !== null;
}
