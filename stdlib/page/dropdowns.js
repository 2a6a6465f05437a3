// The in-page steps of `select` on a dropdown that a script draws.
import { hitAreaOf } from "./actionability.js";
import { accessibleName, wordsIn } from "./roles.js";
import { boxesOf, collapseSpace, is, pageState, preferring, selectAll } from "./targets.js";

/**
 * Notes what is visible before a dropdown opens, since its options may be known only by being new.
 * @returns {"native" | "open" | "closed"}
 */
export function prepareDropdown() {
  const control = /** @type {Element} */ (pageState().target);
  if (is(control, "select") && hitAreaOf(control) === control) return "native";
  const isOpen =
    is(control, "[role=listbox]:has([role=option]), [aria-expanded=true]") && shownOptions(control).length > 0;
  pageState().shownBefore = new Set(
    isOpen ? [] : selectAll("*", true).filter((element) => element.checkVisibility({ visibilityProperty: true })),
  );
  pageState().dropdown = control;
  return isOpen ? "open" : "closed";
}

/**
 * The visible elements that declare themselves options: the dropdown's own, if it says which those are.
 * @param {Element} control
 */
export function shownOptions(control) {
  const all = selectAll("[role=option], [role^=menuitem], [role=treeitem]", true).filter(
    (option) => boxesOf(option).length,
  );
  const ids = `${control.getAttribute("aria-controls")} ${control.getAttribute("aria-owns")}`.split(" ");
  return preferring(
    all,
    (option) => control.contains(option) || ids.some((id) => option.closest(`[id="${CSS.escape(id)}"]`)),
  );
}

/**
 * Looks for an option of the open dropdown, by its whole text or else its value, and makes it the target.
 * @param {string} choice
 * @returns {{isFound?: boolean, isChosen?: boolean, labels: string[], canSearch: boolean}}
 */
export function findOption(choice) {
  const state = pageState();
  const { shownBefore, dropdown = document.body } = state;
  const declared = shownOptions(dropdown).filter((option) => !shownBefore?.has(option));
  const isNewText = (/** @type {Element} */ element) =>
    !shownBefore?.has(element) &&
    boxesOf(element).length &&
    [...element.childNodes].some((node) => node.nodeType === 3 && node.textContent?.trim());
  const options = [...declared, ...(shownBefore?.size ? selectAll("*", true).filter(isNewText) : [])];
  const textOf = (/** @type {Element} */ option) => collapseSpace(wordsIn(option));
  const native = is(dropdown, "select") ? [.../** @type {HTMLSelectElement} */ (dropdown).options] : [];
  const wanted = collapseSpace(native.find(({ value }) => value === choice)?.label ?? choice);
  const option =
    options.find((it) => textOf(it) === wanted || accessibleName(it) === wanted) ??
    options.find((it) => textOf(it).toLowerCase() === wanted.toLowerCase()) ??
    options.find(
      (it) => (it.closest("[data-value]")?.getAttribute("data-value") ?? it.getAttribute("value")) === choice,
    );
  const labels = [...new Set((declared.length ? declared : options).map(textOf).filter(Boolean))];
  const focused = document.activeElement;
  const canSearch =
    focused !== null && is(focused, "input:not([readonly], [type=checkbox i], [type=radio i], [type=button i])");
  if (!option) return { labels, canSearch };
  state.target = option;
  state.matches = 1;
  // A second click would take the option out of a list of several.
  const isChosen =
    option.closest(
      "[aria-multiselectable=true] :is([aria-selected=true], [aria-checked=true]), [role=menuitemcheckbox][aria-checked=true]",
    ) !== null;
  return { isFound: true, isChosen, labels, canSearch };
}
