// The in-page steps of `type`, `select` and `upload`. They act on the element that `searchDocument` has stored.
import { codeEditorOf } from "./actionability.js";
import { collapseSpace, pageState } from "./targets.js";

/** @typedef {"line" | "area" | "rich" | "code" | "boxes" | "picker" | "other"} FieldKind */

/** @returns {HTMLInputElement} */
export function targetField() {
  return /** @type {any} */ (pageState().target);
}

/** @returns {FieldKind} */
export function kindOfField() {
  const element = targetField();
  if (codeEditorOf(element) || element.matches(".cm-content")) return "code";
  if (element.localName !== "input") return element.localName === "textarea" ? "area" : "rich";
  if (/^(date|time|datetime-local|month|week|color|range)$/.test(element.type)) return "picker";
  if (/^(checkbox|radio|file|button|submit|reset|image)$/.test(element.type)) return "other";
  return codeBoxes().length ? "boxes" : "line";
}

/**
 * Returns the field's text, or null if it cannot be known: the field was removed, or is an editor that renders only
 * part of its text. For rich text, each image's `alt` follows, after a NUL.
 */
export function readField() {
  const element = targetField();
  if (!element?.isConnected) return null;
  const editor = /** @type {any} */ (codeEditorOf(element));
  if (editor) return editor.CodeMirror?.getValue() ?? editor.env?.editor?.getValue() ?? null;
  if (element.matches(".cm-content:has(.cm-gap)")) return null;
  if (element.matches("input, textarea")) return element.value;
  // Editors render emoji as images.
  const pictures = [...element.querySelectorAll("img[alt]")].map((image) => image.getAttribute("alt"));
  // biome-ignore lint/performance/useDomNodeTextContent: only the rendered text has the line breaks.
  return element.innerText.replaceAll("\u00a0", " ") + pictures.map((altText) => `\0${altText}`).join("");
}

/** Focuses the field and selects its content. Returns whether it has the focus. */
export async function selectContent() {
  const element = targetField();
  element.focus({ preventScroll: true });
  // A framework may redraw on focus, and an editor learns of a selection by an event.
  const nextTask = () => matchMedia("(scripting: none)").matches || new Promise((resolve) => setTimeout(resolve));
  await nextTask();
  if (element.matches("input, textarea")) element.select();
  else getSelection()?.selectAllChildren(element);
  await nextTask();
  return /** @type {Document} */ (element.getRootNode()).activeElement === element;
}

/** Returns the modifier mask for select-all: Meta (4) on a Mac, and Ctrl (2) elsewhere. */
export function selectAllModifier() {
  return /Mac/.test(navigator.platform) ? 4 : 2;
}

/** @param {Element} element */
export function dispatchInputEvents(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Sets the value of a date, color or range input directly, since the keys that it takes depend on the browser's
 * language. The prototype's setter bypasses one that a framework has installed. The result's `value` is null if the
 * text is not valid for the input.
 * @param {string} text
 */
export function setPickerValue(text) {
  const element = targetField();
  const clone = /** @type {HTMLInputElement} */ (element.cloneNode());
  clone.value = text;
  const normalize = (/** @type {string} */ value) =>
    value
      .toLowerCase()
      .replace(" ", "t")
      .replace(/(:\d\d):00$/, "$1");
  const isValid =
    element.type === "range" ? Number(clone.value) === Number(text) : normalize(clone.value) === normalize(text);
  if (!isValid) return { type: element.type, value: null };
  element.focus({ preventScroll: true });
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(element, text);
  dispatchInputEvents(element);
  return { type: element.type, value: clone.value };
}

/**
 * Selects options by value, or else by label. Returns an obstacle if it cannot.
 * @param {string[]} wanted
 */
export function selectOptions(wanted) {
  const select = /** @type {HTMLSelectElement} */ (pageState().target);
  const options = [...select.options];
  const find = (/** @type {string} */ choice) =>
    options.find(({ value }) => value === choice) ??
    options.find(({ label }) => collapseSpace(label) === collapseSpace(choice));
  const chosen = wanted.map(find);
  const absent = wanted.find((choice) => !find(choice));
  if (absent !== undefined) {
    const labels = options.slice(0, 20).map(({ label }) => JSON.stringify(collapseSpace(label)));
    const more = options.length > labels.length ? ", ..." : "";
    return { absent: true, obstacle: `has no option ${JSON.stringify(absent)} (it has ${labels.join(", ")}${more})` };
  }
  if (chosen.some((option) => option?.matches(":disabled"))) return { obstacle: "has that option, but it is disabled" };
  if (wanted.length !== 1 && !select.multiple) return { obstacle: "takes exactly one option" };
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  dispatchInputEvents(select);
  return {};
}

export function acceptsMultiple() {
  return targetField().multiple;
}

/** @param {{name: string, type: string, base64: string}[]} files */
export function attachFiles(files) {
  const transfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at += 1) bytes[at] = binary.charCodeAt(at);
    transfer.items.add(new File([bytes], name, { type }));
  }
  targetField().files = transfer.files;
  dispatchInputEvents(targetField());
}

/** The boxes of a code that is split over several short fields, from the target on. Any other field has none. */
export function codeBoxes() {
  const [MAX_BOX_LENGTH, MAX_DEPTH] = [5, 3];
  const first = targetField();
  const lengthOf = (/** @type {HTMLInputElement} */ box) => (box.maxLength > 0 ? box.maxLength : Infinity);
  const isBox = (/** @type {HTMLInputElement} */ box) => box.type === first.type && lengthOf(box) <= MAX_BOX_LENGTH;
  if (first?.localName !== "input" || !isBox(first)) return [];
  for (
    let [group, depth] = [first.parentElement, 0];
    group && depth < MAX_DEPTH;
    group = group.parentElement, depth += 1
  ) {
    const inputs = /** @type {HTMLInputElement[]} */ ([...group.querySelectorAll("input:not([type=hidden i])")]);
    const from = inputs.slice(inputs.indexOf(first));
    const end = from.findIndex(
      (box) => !isBox(box) || Math.abs(box.getBoundingClientRect().top - first.getBoundingClientRect().top) > 2,
    );
    const boxes = end < 0 ? from : from.slice(0, end);
    // Fields with labels of their own, such as a postcode and a house number, are not parts of one value.
    const isOneValue = boxes.every((box) => box.maxLength === 1) || boxes.slice(1).every((box) => !box.labels?.length);
    if (boxes.length > 1) return isOneValue ? boxes : [];
  }
  return [];
}

/** Stores the boxes of a split code, and returns the length of each. */
export function measureBoxes() {
  pageState().boxes = codeBoxes();
  return pageState().boxes?.map((box) => box.maxLength);
}

/** Makes one of those boxes the target. @param {number} index */
export function targetBox(index) {
  pageState().target = pageState().boxes?.[index] ?? null;
}

/** Whether the field has completed what was typed, and selected its addition so that a key removes it. */
export function hasSelectedCompletion() {
  const { selectionStart, selectionEnd, value } = targetField() ?? {};
  return Boolean(selectionStart && selectionEnd === value.length && selectionStart < selectionEnd);
}
