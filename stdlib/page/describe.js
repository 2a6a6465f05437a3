// Describes elements by role, selector and position, for `find` and `state`.
import { toParentPoint } from "./actionability.js";
import { roleOf } from "./roles.js";
import { boxesOf, collapseSpace, isElement, pageState, selectAll, shownFrames, shownTexts } from "./targets.js";

/**
 * Returns a selector that matches only this element within its document or shadow root.
 * @param {Element} element
 * @returns {string}
 */
export function selectorOf(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const id = element.getAttribute("id");
  const tag = CSS.escape(element.localName);
  const unique = [id && `#${CSS.escape(id)}`, tag].find(
    (candidate) => candidate && root.querySelectorAll(candidate).length === 1,
  );
  if (unique || !element.parentElement) return unique || tag;
  return `${selectorOf(element.parentElement)} > ${tag}:nth-child(${[...element.parentElement.childNodes].filter(isElement).indexOf(element) + 1})`;
}

/**
 * Returns a selector that is unique across shadow roots and frames too, since targets are searched for there. If a
 * plain one could match another element, this element is marked with a `data-tap` attribute.
 * @param {Element} element
 */
export function uniqueSelectorOf(element) {
  const selector = selectorOf(element);
  if (window === window.top && selectAll(selector, true).length === 1) return selector;
  if (!element.hasAttribute("data-tap")) element.setAttribute("data-tap", Math.random().toString(36).slice(2, 10));
  return `[data-tap="${CSS.escape(element.getAttribute("data-tap") ?? "")}"]`;
}

/**
 * Returns an element's landmark region and geometry. The geometry is null on a page without layout.
 * @param {Element} element
 * @param {boolean} live
 */
export function positionOf(element, live) {
  const landmarks = "dialog, [role=dialog], nav, header, footer, aside, main, [role=navigation], [role=main]";
  const landmark = element.closest(landmarks);
  const region = landmark?.getAttribute("role") ?? landmark?.localName ?? "body";
  if (!live) return { box: null, center: null, region, visible_in_viewport: null };
  const { x, y, width: w, height: h } = element.getBoundingClientRect();
  const visible_in_viewport = w > 0 && h > 0 && x < innerWidth && y < innerHeight && x + w > 0 && y + h > 0;
  return { box: { x, y, w, h }, center: { x: x + w / 2, y: y + h / 2 }, region, visible_in_viewport };
}

/**
 * Finds the innermost elements that contain `text`, shortest first. Text inside a link or a button matches as that
 * control.
 * @param {string} text
 * @param {string | undefined} role
 * @param {boolean} live
 * @param {number} limit
 */
export function findByText(text, role, live, limit) {
  const wanted = collapseSpace(text).toLowerCase();
  const containsText = (/** @type {string} */ content) => content.toLowerCase().includes(wanted);
  const matches = shownTexts(live)
    .filter(
      (match) =>
        (containsText(match.text) || containsText(match.label)) &&
        (!role || roleOf(match.element) === role.toLowerCase()),
    )
    .filter((match) => match.text || match.label || role);
  /** @type {(element: Element) => Element | null | undefined} */
  const parentOf = (element) =>
    (live && element.assignedSlot) ||
    (element.parentElement ?? (live ? /** @type {ShadowRoot} */ (element.parentNode).host : null));
  const outer = new Set();
  for (const { element } of matches) {
    for (let above = parentOf(element); above && !outer.has(above); above = parentOf(above)) outer.add(above);
  }
  const byElement = new Map(matches.map((match) => [match.element, match]));
  const innermost = matches.filter(({ element }) => !outer.has(element) && (!live || boxesOf(element).length));
  const controls = innermost.map(
    (match) => byElement.get(match.element.closest("a[href], button, [role=button]") ?? match.element) ?? match,
  );
  const found = [...new Set(controls)]
    .map(({ element, text, label }) => ({ element, text: containsText(text) && text ? text : label }))
    .sort((a, b) => a.text.length - b.text.length)
    .slice(0, limit)
    .map(({ element, text }) => ({
      tag: element.localName,
      role: roleOf(element),
      text: text.slice(0, 200).toWellFormed(),
      selector: live ? uniqueSelectorOf(element) : selectorOf(element),
      ...positionOf(element, live),
    }));
  return { found, frames: live ? shownFrames() : [] };
}

/**
 * Converts the positions of matches in a child frame to this document's coordinates.
 * @param {number} index
 * @param {import("../tap.js").Found[]} found
 */
export function mapFoundToParent(index, found) {
  const frame = /** @type {HTMLElement} */ (pageState().frames[index]);
  return found.map((match) => {
    const { x, y, w, h } = /** @type {NonNullable<typeof match.box>} */ (match.box);
    const [from, to] = [toParentPoint(frame, { x, y }), toParentPoint(frame, { x: x + w, y: y + h })];
    const isInside = from.x < innerWidth && from.y < innerHeight && to.x > 0 && to.y > 0;
    const [box, center] = [
      { ...from, w: to.x - from.x, h: to.y - from.y },
      toParentPoint(frame, { x: x + w / 2, y: y + h / 2 }),
    ];
    return { ...match, box, center, visible_in_viewport: match.visible_in_viewport && isInside };
  });
}
