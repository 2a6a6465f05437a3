// The page as a person sees it: which elements are hidden or struck out, and what shadow roots and frames hold.
//
// Without a browser there is no computed style, so the markup's conventions stand in for it: attributes, the class names
// of common CSS frameworks, and the plain rules of `<style>` elements.

/**
 * @typedef {object} Settings
 * @property {boolean} live Whether the page has layout, as it does in a browser.
 * @property {boolean} [deep] Whether to read open shadow roots and same-origin frames too.
 * @typedef {object} View
 * @property {Document} root The page, or with `deep`, its flattened copy.
 * @property {boolean} live
 * @property {(element: Element) => Element} original The page's own element for one of `root`'s.
 * @property {(element: Element) => boolean} isHidden Whether the element itself is hidden, whatever its ancestors are.
 * @property {(element: Element) => boolean} isOffscreen Whether it is meant only for screen readers.
 * @property {(element: Element) => boolean} isStruck
 */

/** @type {(settings: Settings) => View} */
export function openView({ live, deep }) {
  const NEVER_READ = `script, style, noscript, template, svg, sup:has(a), .material-icons, [class^="material-symbols"]`;
  const HIDDEN_BY_CONVENTION = `[hidden], [style*="display:none" i], [style*="display: none" i],
    [style*="visibility:hidden" i], [style*="visibility: hidden" i], .hidden:not([class*=":"]), .hide, .is-hidden,
    .d-none:not([class*="d-sm-"], [class*="d-md-"], [class*="d-lg-"], [class*="d-xl-"]), .sortkey`;
  const OFFSCREEN = `.sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .a-offscreen, .offscreen,
    .show-for-sr, .element-invisible, .is-sr-only`;
  const STRUCK_CLASS =
    /(^|[\s_-])(old|was|struck|strike\w*|line-through|compare|crossed)($|[\s_-])|\b(old|was|cross|strike)price|price(old|was)/i;

  /** @type {Map<Element, Element>} */
  const originals = new Map();
  const root = live && deep ? flattenPage(originals) : document;
  const original = (/** @type {Element} */ element) => originals.get(element) ?? element;
  const select = (/** @type {string[]} */ ...selectors) => new Set(root.querySelectorAll(selectors.join(", ")));
  const styleOf = (/** @type {Element} */ element) => getComputedStyle(original(element));

  const css = live ? "" : [...root.querySelectorAll("style:not([media=print])")].map((it) => it.textContent).join("");
  const skipped = live
    ? select(NEVER_READ)
    : select(NEVER_READ, HIDDEN_BY_CONVENTION, ...selectorsDeclaring(css, "display", "none"));
  const offscreen = select(OFFSCREEN);
  const struck = select(
    `del, s, strike, [style*="line-through"]`,
    ...selectorsDeclaring(css, "text-decoration", "line-through"),
  );

  /** @param {CSSStyleDeclaration} style */
  const isClipped = ({ position, width, left }) =>
    position === "absolute" && (width === "1px" || Number.parseFloat(left) < -900);
  return {
    root,
    live,
    original,
    isHidden(element) {
      if (skipped.has(element) || !live) return skipped.has(element);
      const { display, visibility } = styleOf(element);
      return display === "none" || visibility === "hidden";
    },
    isOffscreen: (element) => offscreen.has(element) || (live && isClipped(styleOf(element))),
    isStruck: (element) =>
      struck.has(element) ||
      STRUCK_CLASS.test(element.getAttribute("class") ?? "") ||
      (live && styleOf(element).textDecorationLine.includes("line-through")),
  };
}

/**
 * The class selectors to which a style sheet gives a value. One that it also gives another value is left out, as are
 * rules under `@media`: only a browser can tell which applies.
 * @type {(css: string, property: string, value: string) => string[]}
 */
export function selectorsDeclaring(css, property, value) {
  if (!css.includes(value)) return [];
  const declaration = new RegExp(`(?:^|[;\\s])${property}[\\w-]*\\s*:([^;]*)`, "i");
  const [matching, contradicted] = [new Set(), new Set()];
  const heads = [];
  for (const [, text, brace] of css.replace(/\/\*.*?\*\//gs, "").matchAll(/([^{}]*)([{}]|$)/g)) {
    if (brace === "{") {
      heads.push(text.slice(text.lastIndexOf(";") + 1));
      continue;
    }
    const [head, declared] = [heads.pop() ?? "", declaration.exec(text)?.[1]];
    for (const selector of declared ? head.split(",").map((part) => part.trim()) : []) {
      const lastClass = /\.[\w-]+$/.exec(selector)?.[0];
      const isPlain = selector.split(/\s*>\s*|\s+|(?=[.#])/).every((part) => /^[.#]?[a-z_][\w-]*$/i.test(part));
      if (!declared?.includes(value)) contradicted.add(lastClass);
      else if (lastClass && isPlain && heads.length === 0) matching.add(selector);
    }
  }
  return [...matching].filter((selector) => !contradicted.has(selector.slice(selector.lastIndexOf("."))));
}

/**
 * Copies the page into an inert document, with each shadow root and same-origin frame in its host's place, so that one
 * selector can reach across them.
 * @param {Map<Element, Element>} originals Receives the page's element for each copy.
 */
export function flattenPage(originals) {
  const flat = document.implementation.createHTMLDocument("");
  /** @type {(node: any, parent: Node) => void} */
  const copy = (node, parent) => {
    if (node.nodeType === 3) parent.appendChild(flat.createTextNode(node.data));
    if (node.nodeType !== 1) return;
    const assigned = node.localName === "slot" ? node.assignedNodes({ flatten: true }) : [];
    if (assigned.length) {
      for (const child of assigned) copy(child, parent);
      return;
    }
    const framed = /^i?frame$/.test(node.localName) ? node.contentDocument?.body : undefined;
    const element = parent.appendChild(framed ? flat.createElement("div") : flat.importNode(node, false));
    originals.set(element, node);
    for (const child of (framed ?? node.shadowRoot ?? node).childNodes) copy(child, element);
  };
  flat.documentElement.replaceChildren();
  for (const child of document.documentElement.children) copy(child, flat.documentElement);
  return flat;
}

/**
 * Whether neither an element nor any of its ancestors below `scope` is hidden.
 * @type {(element: Element, view: View, scope?: Element) => boolean}
 */
export function isDisplayed(element, view, scope) {
  for (let at = /** @type {Element | null} */ (element); at && at !== scope; at = at.parentElement) {
    // A page may hide its whole body until its scripts have run.
    if (at !== view.root.body && view.isHidden(at)) return false;
  }
  return true;
}

/**
 * An element's children. A form's own `children` is its field of that name, if it has one.
 * @param {Element} element
 */
export function childElements(element) {
  return /** @type {Element[]} */ ([...element.childNodes].filter((node) => node.nodeType === 1));
}
