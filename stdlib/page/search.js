// Finds the element that a target names.
import { byName, countEffects, isInModal } from "./roles.js";
import {
  boxesOf,
  collapseSpace,
  controlOf,
  pageState,
  preferring,
  rememberPasswordFields,
  selectAll,
  shownFrames,
  shownTexts,
} from "./targets.js";

/** @import { Purpose } from "./targets.js" */
/** @typedef {{element: Element, rank: number, matches?: number}} Match `matches` counts those that fit as well. */

/**
 * Finds a selector's first visible match, or else its first match. Returns null for none, or for an invalid selector.
 * @param {string} selector
 * @param {Purpose} purpose
 * @param {boolean} live
 */
export function bySelector(selector, purpose, live) {
  let matches;
  try {
    matches = selectAll(selector, live);
  } catch {
    return null;
  }
  const visible =
    purpose === "see" || purpose === "upload" ? matches[0] : matches.find((match) => boxesOf(match).length);
  return matches.length ? { element: visible ?? matches[0], rank: visible ? 0 : 0.5 } : null;
}

/**
 * Finds the element with the shortest visible text that contains the words, and the deepest on a tie. CSS can change
 * the case that a person sees, so a match in another case counts too, ranked after all those in the same case.
 * @param {string} words
 * @param {Purpose} purpose
 * @param {boolean} live
 */
export function byText(words, purpose, live) {
  const wanted = collapseSpace(words);
  const lower = wanted.toLowerCase();
  const rankOf = (/** @type {string} */ text) => {
    if (!wanted || !text.toLowerCase().includes(lower)) return Infinity;
    return 1 + text.length - wanted.length + (text.includes(wanted) ? 0 : 1e6);
  };
  const matches = shownTexts(live)
    .map(({ element, text, label }) => ({ element, rank: Math.min(rankOf(text), rankOf(label) + 0.5) }))
    .filter(({ rank }) => rank < Infinity)
    .sort((a, b) => a.rank - b.rank);
  // An element that contains the words only in an invisible child does not match.
  /** @type {Element[]} */
  const invisible = [];
  const visible = matches.filter(({ element, rank }, index) => {
    const isInner = !matches
      .slice(0, Math.min(index, 200))
      .some((better) => document.contains.call(element, better.element));
    if (isInner && live && !boxesOf(element).length) invisible.push(element);
    return isInner ? !invisible.includes(element) : rank === matches[0].rank && !invisible.length;
  });
  if (purpose !== "click" || !visible.length)
    return visible.find(({ element }) => controlOf(element, purpose)) ?? visible[0] ?? null;
  // A heading often says what its form's button says, and so does the button that opened a dialog.
  const surplusOf = (/** @type {Match} */ { rank }) => Math.floor(rank % 1e6);
  const equals = visible.filter((match) => surplusOf(match) === surplusOf(visible[0]));
  const controls = preferring(equals, ({ element }) => clickableAround(element));
  return { ...preferring(controls, ({ element }) => isInModal(element))[0], rank: visible[0].rank };
}

/**
 * The control that a click on this element would work, if the markup says that there is one.
 * @param {Element} element
 */
export function clickableAround(element) {
  const CLICKABLE = `a[href], button, input, select, summary, label, [onclick], [role=button], [role=link], [role=tab],
    [role=option], [role^=menuitem], [role=checkbox], [role=radio], [role=switch], [role=combobox], [role=treeitem]`;
  return /** @type {Element | null} */ (document.documentElement.closest.call(element, CLICKABLE));
}

/**
 * Resolves a target as a ref, a label, a role and name, a CSS selector, or else visible text. A lower rank is a better match, and ranks can be
 * compared across frames.
 * @param {string} target
 * @param {Purpose} purpose
 * @param {boolean} live
 * @returns {Match | null}
 */
export function resolveTarget(target, purpose, live) {
  if (/^@\d+$/.test(target)) {
    const element = pageState()
      .refs.get(Number(target.slice(1)))
      ?.deref();
    return element?.isConnected ? { element, rank: 0 } : null;
  }
  if (target.startsWith("text=")) return byText(target.slice("text=".length), purpose, live);
  const named = live ? byName(target) : undefined;
  if (named) return named.length ? { element: named[0], rank: 0, matches: countEffects(named) } : null;
  const text = () => byText(target, purpose, live);
  if (/:(\s|\d|$)/.test(target.replace(/\[.*?\]|".*?"|\\./g, ""))) return text();
  // "Details" and "Select" are words first, though they are tags too.
  if (/^[A-Z][a-z]+$/.test(target)) return text() ?? bySelector(target, purpose, live);
  return bySelector(target, purpose, live) ?? text();
}

/**
 * Looks for a target in this document, and stores it for the action's next step. Returns the match's rank, and the
 * child frames that could hold a better one.
 * @param {string} target
 * @param {Purpose} purpose
 * @param {boolean} live
 */
export function searchDocument(target, purpose, live) {
  const found = resolveTarget(target, purpose, live);
  if (purpose !== "see") pageState().target = found && (controlOf(found.element, purpose) ?? found.element);
  if (purpose !== "see") pageState().matches = found?.matches;
  if (purpose !== "see" && live) rememberPasswordFields(pageState().target);
  return { found: found ? found.rank : null, frames: live && found?.rank !== 0 ? shownFrames() : [] };
}
