// Copies the page's elements out as plain data. All analysis is then done on the host, the same way on every runtime,
// and the page is asked only what the static DOM can answer too. The function is sent as source text, so it can use
// nothing else from this module.

/**
 * @typedef {[parent: number, tag: string, attrs: Record<string, string>, unseen: boolean, hidden: boolean]}
 *   ElementRecord
 */

/**
 * Returns elements and runs of text in document order, each with its parent's index among the elements. The list is
 * flat so that a deep page cannot overflow a stack.
 * @param {string} unseen A selector for elements that are not part of the text around them.
 * @param {boolean} isBrowser
 * @returns {(ElementRecord | [parent: number, text: string])[]}
 */
export function snapshot(unseen, isBrowser) {
  const MAX_ELEMENTS = 25_000;
  const MAX_TEXT_LENGTH = 2_000_000;
  const MAX_DEPTH = 120;
  const MAX_ATTRIBUTE_LENGTH = 2000;
  const MAX_DATA_ATTRIBUTE_LENGTH = 300;
  const KEPT_ATTRIBUTES =
    /^(class|id|role|rel|href|src|alt|title|datetime|content|(col|row)span|item(prop|type)|aria-label|data-.*)$/;
  const OPAQUE_TAGS = /^(script|style|noscript|svg|template|select|textarea|iframe)$/;
  const skipped = new Set(document.querySelectorAll(unseen));
  /** @type {ReturnType<typeof snapshot>} */
  const all = [];
  let [count, length] = [0, 0];

  /** @type {(element: Element, parent: number, depth: number) => void} */
  const copy = (element, parent, depth) => {
    const [index, tag] = [count++, element.localName];
    const names = element.getAttributeNames().filter((name) => KEPT_ATTRIBUTES.test(name));
    const pairs = names.map((name) => [name, element.getAttribute(name) ?? ""]);
    const attrs = Object.fromEntries(
      pairs.filter(
        ([name, value]) => value.length < (name.startsWith("data-") ? MAX_DATA_ATTRIBUTE_LENGTH : MAX_ATTRIBUTE_LENGTH),
      ),
    );
    const isHidden = isBrowser && getComputedStyle(element).display === "none";
    all.push([parent, String(tag), attrs, skipped.has(element), isHidden]);
    if (OPAQUE_TAGS.test(tag) || depth > MAX_DEPTH) {
      if (element.textContent?.trim()) all.push([index, "…"]);
      return;
    }
    for (const child of element.childNodes) {
      if (count >= MAX_ELEMENTS || length >= MAX_TEXT_LENGTH) return;
      if (child.nodeType === 1) copy(/** @type {Element} */ (child), index, depth + 1);
      if (child.nodeType !== 3) continue;
      const text = (child.textContent ?? "").replace(/\s+/g, " ");
      length += text.length;
      all.push([index, text]);
    }
  };
  copy(document.body, -1, 0);
  return all;
}
