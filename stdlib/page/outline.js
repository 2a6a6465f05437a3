// Renders a page for an agent to read: its text, with a ref on each control, folded until it fits a size budget.
import { roleOf } from "./roles.js";
import {
  boxesOf,
  collapseSpace,
  is,
  isElement,
  isShown,
  labelOf,
  labelsOf,
  pageState,
  rememberPasswordFields,
} from "./targets.js";

/**
 * A rendered element, with its text and child elements in order.
 * @typedef {object} Part
 * @property {Element} element
 * @property {string} [control] A control's description. A control has no parts unless it holds other controls.
 * @property {(Part | string)[]} parts
 * @property {boolean} block
 */
/**
 * How much to show before folding the rest.
 * @typedef {object} Folding
 * @property {number} text The most characters of one text.
 * @property {number} side The most characters of a navigation bar, header, footer or sidebar.
 * @property {number} items The most items of a list.
 * @property {boolean} pictures Whether to show links that have only an image.
 */

/** @param {Element} element */
export function isControl(element) {
  const roles =
    "button link checkbox radio tab menuitem menuitemcheckbox menuitemradio option switch textbox combobox searchbox slider treeitem";
  const native = "a[href], button, input, select, textarea, summary, [contenteditable]:not([contenteditable=false i])";
  if (is(element, `${native}, [onclick]`) || roles.split(" ").includes(element.getAttribute("role") ?? "")) return true;
  const hasPointerCursor = (/** @type {Element | null} */ node) =>
    node !== null && getComputedStyle(node).cursor === "pointer";
  return hasPointerCursor(element) && !hasPointerCursor(element.parentElement) && !element.closest("label");
}

/**
 * The checkbox, radio button or file input that a label stands in for, because it is styled out of sight.
 * @param {Element} element
 */
export function hiddenControlOf(element) {
  const control = element.localName === "label" ? /** @type {HTMLLabelElement} */ (element).control : null;
  const isToggle = control && is(control, "input:is([type=checkbox i], [type=radio i], [type=file i])");
  const isRendered =
    control?.checkVisibility({ visibilityProperty: true }) && getComputedStyle(control).display !== "none";
  return isToggle && !isRendered && boxesOf(element).length ? control : null;
}

/**
 * Whether a password field holds this text, or held it when the page replaced the field with another element.
 * @param {string} text
 */
export function isKnownPassword(text) {
  return text !== "" && [...pageState().passwords].some((field) => field.value === text);
}

/**
 * Describes a control by its role, name, value and state. A link's role is left out, and a password is never shown.
 * @param {Element} element
 * @param {string} text
 */
export function describeControl(element, text) {
  const field = /** @type {HTMLInputElement & Pick<HTMLSelectElement, "options" | "selectedOptions">} */ (element);
  const role = roleOf(element) || "clickable";
  const holdsText = /^(textbox|searchbox|spinbutton|slider|combobox)$/.test(role);
  const labels = labelsOf(element).map((labelElement) =>
    [...labelElement.childNodes].filter((node) => !node.contains(element)),
  );
  const label = collapseSpace(labels.flat().reduce((all, node) => all + node.textContent, ""));
  const picture = element.querySelector("img[alt], [aria-label]");
  const name = (holdsText ? "" : text) || label || labelOf(element) || element.getAttribute("name") || "";
  const options = is(element, "select") ? [...field.options].map((option) => collapseSpace(option.label)) : [];
  let value = is(element, "input, textarea") ? field.value : text;
  if (is(element, "select")) value = [...field.selectedOptions].map(({ label }) => collapseSpace(label)).join(", ");
  const purpose = ["type", "autocomplete", "name", "id"].map((attribute) => element.getAttribute(attribute)).join(" ");
  const isPassword = /pass(word|wd|phrase|code)|\bpwd\b/i.test(purpose) || /^(\w+ )?password\W*$/i.test(name);
  if (is(element, "input") && value && (isPassword || isKnownPassword(value))) value = "(hidden)";
  const states = [
    holdsText && value && `= ${JSON.stringify(value)}`,
    options.length > 1 &&
      `of ${options.slice(0, 8).join("|")}${options.length > 8 ? `|${options.length - 8} more` : ""}`,
    is(element, ":checked, [aria-checked=true], [aria-selected=true]") && "(checked)",
    is(element, ":is([type=checkbox i]:indeterminate, [aria-checked=mixed], [aria-pressed=mixed])") && "(mixed)",
    is(element, "[aria-pressed=true]") && "(pressed)",
    is(element, "[aria-current]:not([aria-current=false], [aria-current=''])") && "(current)",
    is(element, ":disabled, [aria-disabled=true]") && "(disabled)",
    is(element, "[aria-expanded=true], details[open] > summary") && "(open)",
  ];
  const words = name || (picture ? `picture: ${labelOf(picture)}` : "picture:");
  return [role !== "link" && `${field.type === "file" ? "file" : role}:`, words, ...states].filter(Boolean).join(" ");
}

/**
 * Builds the tree of parts under an element. Returns null if the element is not rendered.
 * @param {Element} element
 * @returns {Part | null}
 */
export function partOf(element) {
  const style = getComputedStyle(element);
  if (!isShown(element, true) || (style.display !== "contents" && !element.checkVisibility())) return null;
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  const isClosed = is(element, "details:not([open])");
  const nodes = is(element, "select, textarea, svg, iframe") ? [] : (element.shadowRoot ?? element).childNodes;
  const parts = [...(slotted.length ? slotted : nodes)].flatMap((node) => {
    if (isElement(node)) return /** @type {(Part | string)[]} */ ([partOf(node) ?? ""]);
    if (node.nodeType !== document.TEXT_NODE || style.visibility !== "visible" || isClosed) return [];
    // A shorter password may well be a word of the page.
    const text = node.textContent ?? "";
    return [text.trim().length >= 8 && isKnownPassword(text.trim()) ? "(hidden)" : text];
  });
  const part = {
    element,
    parts,
    block: element.localName === "br" || !/^(inline|contents|table-cell)/.test(style.display),
  };
  const control = hiddenControlOf(element) ?? element;
  if (style.visibility !== "visible" || element === document.body || !isControl(control)) return part;
  /** @type {(child: Part | string) => boolean} */
  const hasControl = (child) =>
    typeof child !== "string" && (child.control !== undefined || child.parts.some(hasControl));
  /** @type {(child: Part | string) => string} */
  const textOf = (child) =>
    typeof child === "string" ? child : `${child.block ? " " : ""}${child.parts.map(textOf).join("")}`;
  if (parts.some(hasControl)) {
    return {
      ...part,
      control: control === element ? `${roleOf(element) || "clickable"}:` : describeControl(control, ""),
    };
  }
  return {
    element,
    block: false,
    parts: [],
    control: describeControl(control, collapseSpace(parts.map(textOf).join(""))),
  };
}

/**
 * Returns the children that form a list: three or more of one kind, which make up most of the children.
 * @param {Part} part
 */
export function itemsOf({ parts }) {
  const children = parts.filter((child) => typeof child !== "string").filter((child) => child.block || child.control);
  const kindOf = (/** @type {Part} */ { element }) =>
    is(element, "li, tr, article, a")
      ? element.localName
      : element.classList[0] && `${element.localName}.${element.classList[0]}`;
  const [items = []] = [...Map.groupBy(children.filter(kindOf), kindOf).values()].sort((a, b) => b.length - a.length);
  return items.length >= 3 && items.length * 2 > children.length ? items : [];
}

/**
 * Renders a tree of parts as lines of text.
 * @param {Part} root
 * @param {Folding} folding
 * @param {(element: Element) => string} refOf Returns an element's ref.
 */
export function render(root, folding, refOf) {
  const clip = (/** @type {string} */ text) => {
    const plain = text
      .replace(/\s+/g, " ")
      .replace(/\p{Cc}/gu, "")
      .replaceAll("[@", "[ @");
    return plain.length > folding.text ? `${plain.slice(0, folding.text).toWellFormed()}\u2026` : plain;
  };
  /** @type {(part: Part | string) => number} */
  const textLength = (part) =>
    typeof part === "string"
      ? part.trim().length
      : part.parts.reduce((sum, child) => sum + textLength(child), part.control?.length ?? 0);
  const SIDE = "nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]";

  /** @type {(part: Part | string, inItem: boolean) => string} */
  const visit = (part, inItem) => {
    if (typeof part === "string") return clip(part);
    const { element, control } = part;
    if (is(element, "iframe, frame")) return `\n\0${element.clientHeight > 1 ? frameIndexOf(element) : ""}\n`;
    if (control?.startsWith("picture:") && !folding.pictures) return "";
    if (
      part !== root &&
      is(element, SIDE) &&
      !element.parentElement?.closest("article") &&
      textLength(part) > folding.side
    ) {
      const opening = collapseSpace(visitParts(part, true, () => "").replace(/\[ |\]/g, ""))
        .slice(0, 80)
        .toWellFormed();
      return `\n[${refOf(element)} ${element.localName}, folded: ${opening}\u2026]\n`;
    }
    const own = control === undefined ? "" : ` [${refOf(element)} ${clip(control)}] `;
    const text = own + visitParts(part, inItem, refOf);
    if (is(element, "td, th")) return `${text} | `;
    if (!part.block) return text;
    return inItem
      ? ` ${text} `
      : `\n${is(element, "h1, h2, h3, h4") && text.trim() ? `# ${collapseSpace(text)}` : text}\n`;
  };

  /** @type {(part: Part, inItem: boolean, innerRefOf: typeof refOf) => string} */
  const visitParts = (part, inItem, innerRefOf) => {
    const outer = refOf;
    refOf = innerRefOf;
    const items = itemsOf(part);
    // A list that is the target itself is not folded. If it is long, `state` splits it into parts.
    const maxItems = part === root && part.element !== document.body ? Infinity : folding.items;
    const [shown, folded] = [new Set(items.slice(0, maxItems)), new Set(items.slice(maxItems))];
    const text = part.parts.map((child) => {
      if (typeof child !== "string" && folded.has(child)) {
        return child === items.at(-1) ? `\n[${refOf(part.element)} ${folded.size} more like these, folded]\n` : "";
      }
      // A long child is a section of the page and not a list item, however much it resembles its siblings.
      const isLine =
        typeof child !== "string" && shown.has(child) && child.block && !inItem && textLength(child) < 1000;
      return isLine ? `\n- ${visit(child, true)}\n` : visit(child, inItem);
    });
    refOf = outer;
    return text.join("");
  };

  const lines = visit(root, false).split("\n");
  return lines
    .map((line) => collapseSpace(line).replace(/( ?\|)+$/, ""))
    .filter((line) => line && line !== "-" && line !== "\0");
}

/**
 * Returns a frame's index in the page state, and adds the frame if it is new.
 * @param {Element} frame
 */
export function frameIndexOf(frame) {
  const { frames } = pageState();
  return frames.includes(frame) ? frames.indexOf(frame) : frames.push(frame) - 1;
}

/**
 * Returns the document's outline as lines. A line of a NUL and an index stands for a child frame. An element keeps its
 * ref for as long as its document lasts.
 * @param {boolean} scoped Whether to show only the element that `searchDocument` has stored.
 * @param {number} budget The size to fit, in bytes.
 * @param {number} floor New refs are numbered above this, because other frames use the lower numbers.
 */
export function outline(scoped, budget, floor) {
  const state = pageState();
  rememberPasswordFields(state.target);
  const root = partOf((scoped && state.target) || document.body || document.documentElement);
  state.lastRef = Math.max(state.lastRef, floor);
  /** @type {Folding[]} */
  const foldings = [
    { text: Infinity, side: Infinity, items: Infinity, pictures: true },
    { text: 400, side: 300, items: Infinity, pictures: false },
    ...[Infinity, 30].map((items) => ({ text: 120, side: 100, items, pictures: false })),
    ...[30, 10, 3].map((items) => ({ text: 70, side: 100, items, pictures: false })),
  ];
  const fits = (/** @type {Folding} */ candidate) =>
    !root || new Blob([render(root, candidate, () => "@100").join("\n")]).size <= budget;
  // A page that no folding can fit is long prose, which reads better split into parts than heavily truncated.
  const folding = foldings.find(fits) ?? { text: 400, side: 100, items: 10, pictures: false };
  const numbers = new Map([...state.refs].map(([number, element]) => [element.deref(), number]));
  const refOf = (/** @type {Element} */ element) => {
    if (!numbers.has(element)) {
      state.lastRef += 1;
      numbers.set(element, state.lastRef);
      state.refs.set(state.lastRef, new WeakRef(element));
    }
    return `@${numbers.get(element)}`;
  };
  const lines = root ? render(root, folding, refOf) : [];
  return { url: location.href, title: document.title, lines, lastRef: state.lastRef };
}

/**
 * Records the highest ref that any frame has used, and returns it. The top document keeps this count.
 * @param {number} lastRef
 */
export function reserveRefs(lastRef) {
  pageState().lastRef = Math.max(pageState().lastRef, lastRef);
  return pageState().lastRef;
}
