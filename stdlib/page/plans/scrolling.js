// Scrolls a list on, whether it grows at its end or draws only the rows that are in view.

import { childElements } from "./view.js";

/**
 * The nearest ancestor that scrolls, across shadow roots and frames.
 * @param {Element} element
 */
export function scrollerOf(element) {
  const parentOf = (/** @type {any} */ node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  for (let at = parentOf(element); at && at !== element.ownerDocument.documentElement; at = parentOf(at)) {
    if (
      at.scrollHeight > at.clientHeight + 1 &&
      /auto|scroll/.test(getComputedStyle(at).overflowY) &&
      at.localName !== "body"
    )
      return at;
  }
  const { body, scrollingElement } = element.ownerDocument;
  return body.scrollHeight > body.clientHeight + 1 &&
    /auto|scroll/.test(getComputedStyle(body).overflowY) &&
    scrollingElement?.scrollHeight === scrollingElement?.clientHeight
    ? body
    : /** @type {Element} */ (scrollingElement);
}

/**
 * Whether a list has blank room after its last item, which a virtualised list keeps for the rows that it has not drawn.
 * @param {Element[]} rows
 */
export function hasUndrawnRows(rows) {
  const last = rows[rows.length - 1];
  const { bottom, height } = last.getBoundingClientRect();
  const scroller = scrollerOf(last);
  const MAX_DEPTH = 4;
  for (let [at, depth] = [last, 0]; at.parentElement && at !== scroller && depth < MAX_DEPTH; depth += 1) {
    const later = childElements(at.parentElement).filter(
      (it) => it !== at && !it.contains(last) && it.getBoundingClientRect().top >= bottom - 1,
    );
    if (later.some((it) => it.textContent?.trim() || it.querySelector("img"))) return false;
    at = at.parentElement;
    const end =
      at === scroller
        ? at.getBoundingClientRect().top - at.scrollTop + at.scrollHeight
        : at.getBoundingClientRect().bottom;
    const sidebarMayStretch = depth > 0 && at.children.length > 1 && at !== scroller && !later.length;
    if (
      height > 0 &&
      end - bottom > 1.5 * height &&
      !sidebarMayStretch &&
      at !== last.ownerDocument.documentElement &&
      scroller.scrollHeight > scroller.clientHeight
    )
      return true;
  }
  return false;
}

/**
 * Scrolls until the last item is at the top, or if it is already, by most of a screen. No row can be skipped that way.
 * @param {Element[]} rows In the order of the screen.
 * @returns {{hasMoved: boolean, isAtEnd: boolean}}
 */
export function scrollOn(rows) {
  const SCREEN_SHARE = 0.8;
  const last = rows[rows.length - 1];
  const scroller = scrollerOf(last);
  const top = scroller === last.ownerDocument.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const [before, toLast] = [scroller.scrollTop, last.getBoundingClientRect().top - top];
  scroller.scrollTo({
    top: before + (toLast > 1 ? toLast : scroller.clientHeight * SCREEN_SHARE),
    behavior: "instant",
  });
  const isAtEnd = scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;
  return { hasMoved: scroller.scrollTop !== before, isAtEnd };
}

/**
 * Whether the page shows a spinner or the like among some elements.
 * @param {{element: Element}[]} near
 */
export function isLoading(near) {
  return near.some(
    ({ element }) =>
      element.matches("[aria-busy=true], [role=progressbar], [class*=spinner i]") ||
      (element.children.length === 0 && /^\s*loading\b/i.test(element.textContent ?? "")),
  );
}
