// Reads one column's text from an item. The host then trims and converts it, in `plans/values.js`.
import { joinPieces, lineOf, pieceOf, piecesOf } from "./text.js";
import { isDisplayed } from "./view.js";

/** @import { ElementRule } from "../../plan.js" */
/** @import { View } from "./view.js" */
/** @typedef {string | null | string[]} Cell */

/**
 * A class name without the words that only say how prominent an element is, as in `summary-left` and `story--lead`.
 * @param {string} name
 */
export function classStem(name) {
  const STYLING =
    /^(left|right|cent(er|re)d?|top|large|big|small|wide|full|long|short|lead|hero|featured|main|first|last|primary|alt|odd|even|pinned|sticky|highlight(ed)?)$/i;
  return name
    .split(/[-_]+/)
    .filter((word) => !STYLING.test(word))
    .join("-");
}

/**
 * The elements that a selector would match if its last class were styled otherwise. A list's lead item often is.
 * @type {(scope: ParentNode, selector: string) => Element[]}
 */
export function restyledMatches(scope, selector) {
  const [, start, name] = /^([^,]*)\.([a-z][\w-]*)$/i.exec(selector) ?? [];
  const stem = name && classStem(name);
  if (!stem) return [];
  const hasStem = (/** @type {Element} */ element) =>
    (element.getAttribute("class") ?? "").split(/\s+/).some((other) => classStem(other) === stem);
  return [...scope.querySelectorAll(`${start}[class*="${stem.split("-")[0]}"]`)].filter(hasStem);
}

/**
 * Whether an element's text is struck out, by itself or by an ancestor below `scope`.
 * @type {(element: Element, scope: Element, view: View) => boolean}
 */
export function isStruckIn(element, scope, view) {
  for (let at = element.parentElement; at && at !== scope; at = at.parentElement) if (view.isStruck(at)) return true;
  return Boolean(pieceOf(element, view).isStruck);
}

/**
 * The price that stands near a struck-out one, which is the one that is asked.
 * @type {(struck: Element, scope: Element, view: View) => Element | undefined}
 */
export function priceBeside(struck, scope, view) {
  const MAX_PRICE_LENGTH = 24;
  const digitless = (/** @type {Element} */ element) => lineOf(element, view).replace(/[\d\s.,]/g, "");
  const currency = digitless(struck);
  for (let near = struck, depth = 0; near !== scope && near.parentElement && depth < 2; depth += 1) {
    near = near.parentElement;
    const found = [...near.querySelectorAll("*"), near].find((element) => {
      const text = lineOf(element, view);
      const isPrice = /\d/.test(text) && text.length < MAX_PRICE_LENGTH && digitless(element) === currency;
      return isPrice && isDisplayed(element, view, scope) && !isStruckIn(element, scope, view);
    });
    if (found) return found;
  }
  return undefined;
}

/**
 * The elements that a rule picks within `scope`, the best first.
 * @type {(scope: Element, rule: ElementRule, view: View) => Element[]}
 */
export function pickElements(scope, rule, view) {
  if (!rule.at) return [scope];
  let found = [...scope.querySelectorAll(rule.at)];
  if (found.length === 0 && scope !== view.root.documentElement) found = restyledMatches(scope, rule.at);
  if (rule.saying) {
    const pattern = new RegExp(rule.saying);
    found = found.filter((element) => pattern.test(lineOf(element, view))).reverse();
  }
  if (rule.attribute || rule.link) return found;
  found = found.filter((element) => element.localName === "title" || isDisplayed(element, view, scope));
  if (rule.all) return found;

  const isStruck = (/** @type {Element} */ element) => isStruckIn(element, scope, view);
  const wanted = found.find((element) => isStruck(element) === Boolean(rule.struck));
  if (wanted || rule.struck) return wanted ? [wanted] : [];
  // A sale may have put the price in other elements than it had.
  const former = found[0] ?? (rule.as === "price" ? [...scope.querySelectorAll("*")].find(view.isStruck) : undefined);
  const isPrice = former && (rule.as === "price" || /\p{Sc}/u.test(former.textContent ?? ""));
  const asked = isPrice ? priceBeside(former, scope, view) : undefined;
  return asked ? [asked] : found;
}

/** @type {(element: Element, rule: ElementRule, view: View) => string | null} */
export function readElement(element, { attribute, link, own }, view) {
  if (attribute) return element.getAttribute(attribute);
  if (link) {
    const address = element.getAttribute(link)?.trim();
    return (address && URL.parse(address, view.original(element).baseURI)?.href) || null;
  }
  if (!own) return pieceOf(element, view).text;
  const pieces = piecesOf([...element.childNodes], view);
  return joinPieces(
    {},
    pieces.map((piece) => (piece.tag ? { text: piece.text.includes("\n") ? "\n" : " " } : piece)),
  ).text;
}

/** @type {(scope: Element | undefined, rule: ElementRule, view: View) => Cell} */
export function readCell(scope, rule, view) {
  const elements = scope ? pickElements(scope, rule, view) : [];
  if (rule.all) return elements.map((element) => readElement(element, rule, view) ?? "");
  return elements.length ? readElement(elements[0], rule, view) : null;
}

/**
 * What the icon in a cell with no text stands for, such as "Yes" for a tick.
 * @param {Element} cell
 */
export function iconText(cell) {
  const icon = cell.querySelector("img[alt], :not(a, button, input)[aria-label], :not(a, button, input)[title]");
  return icon && (icon.getAttribute("alt") || icon.getAttribute("aria-label") || icon.getAttribute("title"));
}
