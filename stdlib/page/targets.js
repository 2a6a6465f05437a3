// Finds the element that a target names. `live` is whether the page has layout and scripts.

/** @param {string} text */
export function squeeze(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * @param {Element} element
 * @param {boolean} live
 */
export function isShown(element, live) {
  if (element.matches("script, style, noscript, template, head, input[type=hidden i]")) return false;
  if (live) return getComputedStyle(element).display !== "none";
  return !element.hasAttribute("hidden") && !/display\s*:\s*none/i.test(element.getAttribute("style") ?? "");
}

/**
 * What a control says where it has no text.
 * @param {Element} element
 */
export function labelOf(element) {
  const isButton = element.matches("input:is([type=submit i], [type=button i], [type=reset i])");
  const names = [...(isButton ? ["value"] : []), "aria-label", "placeholder", "alt", "title"];
  return squeeze(names.map((name) => element.getAttribute(name)).find(Boolean) ?? "");
}

/**
 * Every shown element with its text, children before their parent.
 * @param {boolean} live
 */
export function shownTexts(live) {
  /** @type {{element: Element, text: string, label: string}[]} */
  const found = [];
  /** @param {Node} node @returns {string} */
  const visit = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.textContent ?? "";
    if (!(node instanceof Element) || !isShown(node, live)) return "";
    const text = [...node.childNodes].map(visit).join("");
    found.push({ element: node, text: squeeze(text), label: labelOf(node) });
    return node.matches("br, p, div, li, td, th, h1, h2, h3, h4, h5, h6") ? ` ${text} ` : text;
  };
  visit(document.body ?? document.documentElement);
  return found;
}

/**
 * A CSS selector, else visible text: the shortest match, and the deepest on a tie.
 * @param {string} target
 * @param {boolean} live
 */
export function locate(target, live) {
  if (!target.startsWith("text=") && !/:(\s|\d|$)/.test(target.replace(/\[.*?\]/g, ""))) {
    try {
      const element = document.querySelector(target);
      if (element) return element;
    } catch {
      // Not a selector, so it is text.
    }
  }
  const wanted = squeeze(target.replace(/^text=/, ""));
  const matches = shownTexts(live)
    .map(({ element, text, label }) => ({ element, text: text || label }))
    .filter(({ text }) => text.includes(wanted));
  return matches.sort((a, b) => a.text.length - b.text.length)[0]?.element ?? null;
}
