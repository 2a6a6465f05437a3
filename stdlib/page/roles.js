// An element's role and name as a person or a screen reader knows them, and the search for an element by those.
import { boxesOf, collapseSpace, is, isElement, labelOf, labelsOf, preferring, selectAll } from "./targets.js";

/** The selector of the elements that have each role by default. The first that matches counts. */
export function impliedRoles() {
  return /** @type {Record<string, string>} */ ({
    link: "a[href], area[href]",
    button:
      "button, summary, input:is([type=button i], [type=submit i], [type=reset i], [type=image i], [type=file i])",
    checkbox: "input[type=checkbox i]",
    radio: "input[type=radio i]",
    slider: "input[type=range i]",
    spinbutton: "input[type=number i]",
    searchbox: "input[type=search i]",
    textbox: "input, textarea, [contenteditable=''], [contenteditable=true i]",
    combobox: "select",
    option: "option",
    heading: "h1, h2, h3, h4, h5, h6",
    img: "img",
    listitem: "li",
    row: "tr",
    cell: "td",
    columnheader: "th",
  });
}

/**
 * Returns the element's explicit or implicit ARIA role, or "".
 * @param {Element} element
 */
export function roleOf(element) {
  const implied = () => Object.entries(impliedRoles()).find(([, selector]) => is(element, selector))?.[0];
  return element.getAttribute("role")?.split(" ")[0] || implied() || "";
}

/** The selector of the elements that hold a value. */
export function fieldSelector() {
  return `input:not([type=hidden i], [type=submit i], [type=button i], [type=reset i], [type=image i]), textarea, select,
    [contenteditable]:not([contenteditable=false i]), [role=textbox], [role=combobox], [role=checkbox], [role=switch]`;
}

/**
 * The words that a node shows, without those of icons, of form fields and of `except`.
 * @param {Node} node
 * @param {Element} [except]
 * @returns {string}
 */
export function wordsIn(node, except) {
  if (!isElement(node)) return node.nodeType === document.TEXT_NODE ? (node.textContent ?? "") : "";
  const SILENT =
    "script, style, select, textarea, svg, [aria-hidden=true], [class*=material-icons], [class*=material-symbols]";
  const { display } = getComputedStyle(node);
  if (node === except || is(node, SILENT) || display === "none") return " ";
  const slotted = node.localName === "slot" ? /** @type {HTMLSlotElement} */ (node).assignedNodes() : [];
  const children = slotted.length ? slotted : [...(node.shadowRoot ?? node).childNodes];
  const text = children.map((child) => wordsIn(child, except)).join("");
  return display.startsWith("inline") ? text : ` ${text} `;
}

/**
 * What a control is called. A field's own content is its value, so it is no part of its name.
 * @param {Element} element
 */
export function accessibleName(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const named = (element.getAttribute("aria-labelledby") ?? "")
    .split(/\s+/)
    .flatMap((id) => root.getElementById(id) ?? []);
  const isField = is(element, fieldSelector());
  const picture = element.querySelector("img[alt], [aria-label], [title]");
  const sources = [
    () => named.map((label) => (isField && element.contains(label) ? "" : label.textContent)).join(" "),
    () => element.getAttribute("aria-label") ?? "",
    () =>
      labelsOf(element)
        .map((label) => wordsIn(label, element))
        .find((text) => text.trim()) ?? "",
    () => (isField ? "" : wordsIn(element)),
    () => labelOf(element),
    () => (picture && !isField ? labelOf(picture) : ""),
  ];
  return sources.reduce((name, source) => name || collapseSpace(source()), "");
}

/**
 * A name without the marks around a label, as in "* Due date:".
 * @param {string} name
 */
export function bareName(name) {
  return collapseSpace(name).replace(/^[*\s]+(?=.)|(?<=.)[\s:：*]+$/g, "");
}

/**
 * Whether an element is in an open modal dialog, which keeps the rest of the page from being used.
 * @param {Element} element
 */
export function isInModal(element) {
  return document.documentElement.closest.call(element, "dialog:modal, [aria-modal=true]") !== null;
}

/**
 * The elements with this whole name that a person could mean. Letter case counts only where it tells two apart.
 * @param {Element[]} candidates
 * @param {string} name
 */
export function withName(candidates, name) {
  const wanted = bareName(name);
  const named = candidates
    .map((element) => ({ element, own: bareName(accessibleName(element)) }))
    .filter(({ own }) => own.toLowerCase() === wanted.toLowerCase());
  const isSeen = (/** @type {any} */ element) => [element, ...(element.labels ?? [])].some((it) => boxesOf(it).length);
  const seen = named.filter(({ element }) => isSeen(element) || is(element, "input[type=file i]"));
  const exact = preferring(seen, ({ own }) => own === wanted).map(({ element }) => element);
  return preferring(exact, isInModal);
}

/**
 * The texts of the row, the card or the form that a control belongs to, by which it is told from its namesakes.
 * @param {Element} element
 * @param {Element[]} namesakes
 */
export function textsNear(element, namesakes) {
  const [MAX_DEPTH, MAX_LENGTH] = [5, 120];
  const ITEM = "tr, li, article, [role=row], [role=listitem], fieldset, form";
  let item = element;
  for (let depth = 0; depth < MAX_DEPTH && item.parentElement && !is(item, ITEM); depth += 1) {
    const parent = item.parentElement;
    if (parent === document.body || namesakes.some((other) => other !== element && parent.contains(other))) break;
    item = parent;
  }
  const texts = [item, ...item.querySelectorAll("*")]
    .filter((part) => !element.contains(part) && !part.closest("button, [role=button], select, script, style"))
    .map((part) => [...part.childNodes].map((node) => (isElement(node) ? " " : wordsIn(node))).join(""));
  return texts.map(collapseSpace).filter((text) => text && text.length <= MAX_LENGTH);
}

/**
 * The elements that have a role. Those of `text` are any that have text of their own, and no role.
 * @param {string} role
 */
export function withRole(role) {
  const hasText = (/** @type {Element} */ element) =>
    [...element.childNodes].some((node) => node.nodeType === document.TEXT_NODE && node.textContent?.trim());
  if (role === "text") return selectAll("body *", true).filter((element) => hasText(element) && !roleOf(element));
  const candidates = selectAll(`[role~=${role}], ${impliedRoles()[role] ?? ":not(*)"}`, true);
  return candidates.filter((element) => roleOf(element) === role);
}

/**
 * The elements that `label=NAME` or `role=ROLE[name="NAME"][near="TEXT"]` matches, or undefined for another target.
 * @param {string} target
 */
export function byName(target) {
  if (target.startsWith("label=")) return withName(selectAll(fieldSelector(), true), target.slice("label=".length));
  const [, role, name, near] =
    /^role=([a-z]+)\[name=("(?:[^"\\]|\\.)*")\](?:\[near=("(?:[^"\\]|\\.)*")\])?$/.exec(target) ?? [];
  if (!role) return undefined;
  const found = withName(withRole(role), JSON.parse(name));
  const wanted = near && collapseSpace(JSON.parse(near)).toLowerCase();
  return near ? found.filter((it) => textsNear(it, found).some((text) => text.toLowerCase() === wanted)) : found;
}

/**
 * How many different things some controls do. Two links to one address do the same, as do a form's two "Save" buttons.
 * @param {any[]} controls
 */
export function countEffects(controls) {
  const isAlike = (/** @type {any} */ a, /** @type {any} */ b) =>
    (a.localName === "a" &&
      /^[^#]+(#[!/].*)?$/.test(a.getAttribute("href") ?? "") &&
      a.href === b.href &&
      !a.href.startsWith("javascript:")) ||
    (a.form &&
      a.form === b.form &&
      a.type === "submit" &&
      ["type", "name", "value", "formAction"].every((key) => a[key] === b[key]));
  return controls.filter((control, at) => !controls.slice(0, at).some((earlier) => isAlike(earlier, control))).length;
}
