// What a page says about its list: how many items there are, that there are none, or that something failed.
import { lineOf } from "./text.js";
import { childElements } from "./view.js";

/** @import { View } from "./view.js" */

/**
 * The short texts with digits around a list, the nearest first. Those of links and controls are left out, since their
 * counts are of other lists.
 * @type {(near: {element: Element}[], view: View) => string[]}
 */
export function countsAround(near, view) {
  const [MAX_LENGTH, MAX_COUNTS] = [200, 30];
  const texts = new Set();
  for (const { element } of near) {
    const raw = (element.textContent ?? "").replace(/\s+/g, " ");
    if (texts.size >= MAX_COUNTS || raw.length > MAX_LENGTH || !/\d/.test(raw)) continue;
    if (
      element.closest(
        "a, button, label, aside, [class*=cart i], [class*=basket i], [class*=facet i], [class*=sidebar i]",
      )
    )
      continue;
    const controls = [...element.querySelectorAll("a, button, label, select")].map((control) => lineOf(control, view));
    texts.add(
      controls
        .filter(Boolean)
        .reduce(
          (text, label) =>
            text.replace(
              new RegExp(`(?<!\\d)${label.replace(/\W/g, (it) => (it < "\x80" ? `\\${it}` : it))}(?!\\d)`),
              "|",
            ),
          lineOf(element, view),
        ),
    );
  }
  return [...texts].filter((text) => /\d/.test(text));
}

/**
 * Sums up a page apart from its list, to tell an empty list from a broken page.
 * @type {(rows: Element[], view: View) => {lines: string[], parts: string[], length: number, heading: string}}
 */
export function outlineOfPage(rows, view) {
  const [MAX_ELEMENTS, MAX_LINE_LENGTH] = [5000, 240];
  const isItem = new Set(rows);
  const [lines, parts] = [new Set(), new Set()];
  let [count, length] = [0, 0];
  /** @type {(element: Element, isAside: boolean) => void} */
  const visit = (element, isAside) => {
    count += 1;
    if (count > MAX_ELEMENTS || isItem.has(element) || (element !== view.root.body && view.isHidden(element))) return;
    parts.add(`${element.localName}.${element.getAttribute("class")?.split(/\s/)[0] ?? ""}`);
    const isOutside =
      isAside || element.matches("nav, aside, footer, a, button, select, [class*=cart i], [class*=basket i]");
    const own = [...element.childNodes].map((node) => (node.nodeType === 3 ? node.textContent?.trim() : "")).join("");
    if (!isOutside) length += own.length;
    if (own && !isOutside && (element.textContent ?? "").trim().length < 4 * MAX_LINE_LENGTH)
      lines.add(lineOf(element, view).slice(0, MAX_LINE_LENGTH));
    for (const child of childElements(element)) visit(child, isOutside);
  };
  if (view.root.body) visit(view.root.body, false);
  const heading = view.root.querySelector("h1");
  return { lines: [...lines], parts: [...parts], length, heading: heading ? lineOf(heading, view) : "" };
}
