// Copies the page's elements out as plain data. All analysis is then done on the host, the same way on every runtime,
// and the page is asked only what the static DOM can answer too.
import { bundle } from "../../../stdlib/operations/serialize.js";
import { fieldText, traitsOf } from "../../../stdlib/page/plans/text.js";
import { openView } from "../../../stdlib/page/plans/view.js";
import { FOR_CELLS } from "../../../stdlib/plans/in-page.js";

/**
 * @typedef {ReturnType<typeof traitsOf> & {isHidden?: boolean, isDeep?: boolean}} Traits
 * @typedef {[parent: number, traits: Traits, attrs: Record<string, string>] | [parent: number, text: string]} Entry
 */

/**
 * Returns elements and runs of text in document order, each with its parent's index among the elements. The list is
 * flat so that a deep page cannot overflow a stack. It runs in the page.
 * @param {boolean} live
 * @returns {Entry[]}
 */
function copyPage(live) {
  const MAX_ELEMENTS = 25_000;
  const MAX_TEXT_LENGTH = 2_000_000;
  const MAX_DEPTH = 120;
  const MAX_ATTRIBUTE_LENGTH = 2000;
  const MAX_DATA_ATTRIBUTE_LENGTH = 300;
  const KEPT_ATTRIBUTES =
    /^(class|id|role|rel|href|src|alt|title|datetime|content|for|name|type|(col|row)span|item(prop|type)|aria-(label|colindex|rowindex)|data-.*)$/;
  const OPAQUE_TAGS = /^(script|style|noscript|svg|template|iframe)$/;
  const hasDepths =
    live && [...document.querySelectorAll("*")].some((it) => it.shadowRoot || /^i?frame$/.test(it.localName));
  const view = openView({ live, deep: hasDepths });
  /** @type {Entry[]} */
  const all = [];
  let [count, length] = [0, 0];

  /** @type {(element: Element, parent: number, depth: number) => void} */
  const copy = (element, parent, depth) => {
    const index = count++;
    const names = element.getAttributeNames().filter((name) => KEPT_ATTRIBUTES.test(name));
    const pairs = names.map((name) => [name, element.getAttribute(name) ?? ""]);
    const attrs = Object.fromEntries(
      pairs.filter(
        ([name, value]) => value.length < (name.startsWith("data-") ? MAX_DATA_ATTRIBUTE_LENGTH : MAX_ATTRIBUTE_LENGTH),
      ),
    );
    const isDeep = hasDepths && view.original(element).getRootNode() !== document;
    const traits = Object.entries({
      ...traitsOf(element, view),
      isHidden: depth > 0 && view.isHidden(element),
      isDeep,
    });
    all.push([parent, Object.fromEntries(traits.filter(([, value]) => value)), attrs]);
    const value = fieldText(element, view);
    if (value) all.push([index, ` ${value} `]);
    if (value !== undefined || OPAQUE_TAGS.test(element.localName) || depth > MAX_DEPTH) return;
    for (const child of element.childNodes) {
      if (count >= MAX_ELEMENTS || length >= MAX_TEXT_LENGTH) return;
      if (child.nodeType === 1) copy(/** @type {Element} */ (child), index, depth + 1);
      if (child.nodeType !== 3) continue;
      const text = (child.textContent ?? "").replace(/\s+/g, " ");
      length += text.length;
      all.push([index, text]);
    }
  };
  copy(view.root.body, -1, 0);
  return all;
}

export const snapshot = bundle(copyPage, ...FOR_CELLS);
