// What every search of a page starts from: its elements, their boxes and their texts. `live` is whether the page has layout and scripts.

/** @typedef {"see" | "click" | "hover" | "type" | "select" | "upload"} Purpose */

/**
 * The state that tap keeps in a document between scripts.
 * @typedef {object} PageState
 * @property {Element | null} target The element of the current action.
 * @property {number} [matches] How many elements its target fits equally well, where a target must name only one.
 * @property {HTMLInputElement[]} [boxes] Those of the split code that `type` is filling.
 * @property {Element} [dropdown] The one that `select` is working.
 * @property {Set<Element>} [shownBefore] What was visible before it was opened.
 * @property {{input?: HTMLInputElement, stop: () => void}} [chooser] Catches the input behind a button for files.
 * @property {Map<string, import("../steps.js").Message>} [messages] Those that have been shown since the last step.
 * @property {Map<Node, HTMLLabelElement[]>} [labels] By control, with an entry for each root that has been searched.
 * @property {Element[]} frames The child frames seen so far. The host refers to them by index.
 * @property {Map<number, WeakRef<Element>>} refs
 * @property {number} lastRef
 * @property {Set<HTMLInputElement>} passwords The fields that have been seen to be password fields.
 * @property {AbortController} [watch] Aborted when a frame's element gets a click that was meant for its document.
 */

/** @returns {PageState} */
export function pageState() {
  const key = Symbol.for("tap");
  if (!(key in globalThis)) {
    const value = { target: null, frames: [], refs: new Map(), lastRef: 0, passwords: new Set() };
    Object.defineProperty(globalThis, key, { value });
  }
  return /** @type {any} */ (globalThis)[key];
}

/**
 * Records the password fields before an action runs, because a "Show" button turns one into a plain text field.
 * @param {Element | null} near An element whose shadow tree is searched too.
 */
export function rememberPasswordFields(near) {
  for (const root of new Set([document, /** @type {ParentNode} */ (near?.getRootNode() ?? document)])) {
    for (const field of root.querySelectorAll("input[type=password i]")) {
      pageState().passwords.add(/** @type {HTMLInputElement} */ (field));
    }
  }
}

/**
 * `element.matches`, made safe for a form with a field named "matches", which would shadow the method.
 * @param {Element} element
 * @param {string} selector
 */
export function is(element, selector) {
  return document.documentElement.matches.call(element, selector);
}

/**
 * Whether the node is an element. A page may redefine `Node` or `Element`, so this folder uses neither global.
 * @param {Node | null | undefined} node
 * @returns {node is Element}
 */
export function isElement(node) {
  return node?.nodeType === document.ELEMENT_NODE;
}

/** @param {string} text */
export function collapseSpace(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * Whether the element and what it holds are rendered at all.
 * @param {Element} element
 * @param {boolean} live
 */
export function isShown(element, live) {
  if (is(element, "script, style, noscript, template, head, input[type=hidden i]")) return false;
  if (live) return getComputedStyle(element).display !== "none";
  return !element.hasAttribute("hidden") && !/display\s*:\s*none/i.test(element.getAttribute("style") ?? "");
}

/**
 * Returns an element's visible rectangles, or those of its content if it has no box of its own.
 * @param {Element} element
 */
export function boxesOf(element) {
  const style = getComputedStyle(element);
  if (style.visibility !== "visible" || (style.display !== "contents" && !element.checkVisibility())) return [];
  const nonEmpty = (/** @type {DOMRectList} */ boxes) => [...boxes].filter((box) => box.width > 0 && box.height > 0);
  const own = nonEmpty(element.getClientRects());
  if (own.length || style.overflow !== "visible") return own;
  const content = document.createRange();
  content.selectNodeContents(element);
  return nonEmpty(content.getClientRects());
}

/**
 * Returns the label that an element's attributes give it, for a control that has no text.
 * @param {Element} element
 */
export function labelOf(element) {
  const isButton = is(element, "input:is([type=submit i], [type=button i], [type=reset i])");
  const names = [...(isButton ? ["value"] : []), "aria-label", "placeholder", "alt", "title"];
  return collapseSpace(names.map((name) => element.getAttribute(name)).find(Boolean) ?? "");
}

/**
 * A control's labels. Chrome searches the whole document for each control's `labels`, so all are found at once, and kept
 * until the current script yields.
 * @param {Element} control
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(control) {
  const [state, root] = [pageState(), /** @type {ParentNode & Node} */ (control.getRootNode())];
  if (!state.labels) {
    state.labels = new Map();
    // Unlike `Promise`, this cannot have been replaced by the page.
    (async () => {
      await null;
      state.labels = undefined;
    })();
  }
  if (!state.labels.has(root)) {
    state.labels.set(root, []);
    for (const label of root.querySelectorAll("label")) {
      if (label.control) state.labels.set(label.control, [...(state.labels.get(label.control) ?? []), label]);
    }
  }
  return state.labels.get(control) ?? [];
}

/**
 * Every shown element with its text, children before their parent, as shadow roots and slots arrange them.
 * @param {boolean} live
 */
export function shownTexts(live) {
  /** @type {{element: Element, text: string, label: string}[]} */
  const found = [];
  /** @param {Node} node @returns {string} */
  const visit = (node) => {
    if (node.nodeType === document.TEXT_NODE) return node.textContent ?? "";
    if (!isElement(node) || !isShown(node, live)) return "";
    const slotted = live && node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    const children = slotted.length ? slotted : ((live && node.shadowRoot) || node).childNodes;
    const text = [...children].map(visit).join("");
    if (!slotted.length) found.push({ element: node, text: collapseSpace(text), label: labelOf(node) });
    if (is(node, "select, textarea")) return " ";
    return is(node, "br, p, div, li, td, th, h1, h2, h3, h4, h5, h6") ? ` ${text} ` : text;
  };
  visit(document.body ?? document.documentElement);
  return found;
}

/**
 * The matches in the document, then those in its open shadow roots.
 * @param {string} selector
 * @param {boolean} live
 * @param {ParentNode} [root]
 * @returns {Element[]}
 */
export function selectAll(selector, live, root = document) {
  const hosts = live ? [...root.querySelectorAll("*")].filter((element) => element.shadowRoot) : [];
  const inside = hosts.flatMap((host) => selectAll(selector, live, /** @type {ShadowRoot} */ (host.shadowRoot)));
  return [...root.querySelectorAll(selector), ...inside];
}

/**
 * Returns the control that an action on this element is meant for: the element or an ancestor, its label's control, or
 * the only control inside it.
 * @param {Element} element
 * @param {Purpose} purpose
 */
export function controlOf(element, purpose) {
  const kinds = {
    type: "input:not([type=hidden i]), textarea, [contenteditable]:not([contenteditable=false i])",
    select: "select, [role=combobox], [role=listbox], [aria-haspopup]:not([aria-haspopup=false])",
    upload: "input[type=file i]",
  };
  if (purpose !== "type" && purpose !== "select" && purpose !== "upload") return element;
  const kind = kinds[purpose];
  const inside = selectAll(kind, true, element.shadowRoot ?? element);
  const label = element.closest("label") ?? element;
  const labelled = label.id ? document.querySelector(`[aria-labelledby~="${CSS.escape(label.id)}"]`) : null;
  // A dropdown that is drawn over a hidden <select> is two controls, and the <select> comes first.
  const isOne = inside.length === 1 || (inside.length === 2 && inside.filter((it) => is(it, "select")).length === 1);
  const own = isOne ? (inside.find((it) => is(it, "select")) ?? inside[0]) : null;
  const candidates = [element.closest(kind), element.closest("label")?.control, own, labelled];
  return (
    candidates.find((candidate) => candidate && is(candidate, kind)) ??
    (document.designMode === "on" ? document.body : null)
  );
}

/** Returns the visible child frames, as indexes into the page state's `frames`, which last as long as the document. */
export function shownFrames() {
  const { frames } = pageState();
  const shown = selectAll("iframe, frame", true).filter((frame) => boxesOf(frame).length);
  return shown.map((frame) => (frames.includes(frame) ? frames.indexOf(frame) : frames.push(frame) - 1));
}

/**
 * Keeps the candidates that pass a test, unless none does.
 * @template T
 * @param {T[]} candidates
 * @param {(candidate: T) => unknown} test
 */
export function preferring(candidates, test) {
  const passed = candidates.filter(test);
  return passed.length ? passed : candidates;
}
