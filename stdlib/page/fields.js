// The steps of typing, choosing and uploading, on the element that `search` has kept.
import { editorOf } from "./actionability.js";
import { kept, squeeze } from "./targets.js";

/** @typedef {"line" | "area" | "rich" | "code" | "picker" | "other"} Kind */

/** @returns {HTMLInputElement} */
export function field() {
  return /** @type {any} */ (kept().target);
}

/** @returns {Kind} */
export function kindOfField() {
  const element = field();
  if (editorOf(element) || element.matches(".cm-content")) return "code";
  if (element.localName !== "input") return element.localName === "textarea" ? "area" : "rich";
  if (/^(date|time|datetime-local|month|week|color|range)$/.test(element.type)) return "picker";
  return /^(checkbox|radio|file|button|submit|reset|image)$/.test(element.type) ? "other" : "line";
}

/** What the field holds. Null where that cannot be known: the field has gone, or is an editor that shows only part. */
export function readField() {
  const element = field();
  if (!element?.isConnected) return null;
  const editor = /** @type {any} */ (editorOf(element));
  if (editor) return editor.CodeMirror?.getValue() ?? editor.env?.editor?.getValue() ?? null;
  if (element.matches(".cm-content:has(.cm-gap)")) return null;
  if (element.matches("input, textarea")) return element.value;
  // Editors draw emoji as pictures.
  const pictures = [...element.querySelectorAll("img[alt]")].map((it) => it.getAttribute("alt"));
  // biome-ignore lint/performance/useDomNodeTextContent: only the rendered text has the line breaks.
  return element.innerText.replaceAll("\u00a0", " ") + pictures.map((it) => `\0${it}`).join("");
}

/** Focuses the field and selects what it holds. Gives whether it has the focus. */
export async function selectContent() {
  const element = field();
  element.focus({ preventScroll: true });
  // A framework may redraw on focus, and an editor learns of a selection by an event.
  const turn = () => matchMedia("(scripting: none)").matches || new Promise((resolve) => setTimeout(resolve));
  await turn();
  if (element.matches("input, textarea")) element.select();
  else getSelection()?.selectAllChildren(element);
  await turn();
  return /** @type {Document} */ (element.getRootNode()).activeElement === element;
}

/** The modifier of select-all in this browser. */
export function commandKey() {
  return /Mac/.test(navigator.platform) ? 4 : 2;
}

/** @param {Element} element */
export function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * For a picker, whose keys depend on the browser's language. The prototype's setter gets past a framework's own.
 * @param {string} text
 */
export function assign(text) {
  const element = field();
  const trial = /** @type {HTMLInputElement} */ (element.cloneNode());
  trial.value = text;
  const plain = (/** @type {string} */ it) =>
    it
      .toLowerCase()
      .replace(" ", "t")
      .replace(/(:\d\d):00$/, "$1");
  const holds = element.type === "range" ? Number(trial.value) === Number(text) : plain(trial.value) === plain(text);
  if (!holds) return { type: element.type, value: null };
  element.focus({ preventScroll: true });
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set?.call(element, text);
  announce(element);
  return { type: element.type, value: trial.value };
}

/**
 * Chooses by value, else by label. Gives what stood in the way, if anything did.
 * @param {string[]} wanted
 */
export function choose(wanted) {
  const select = /** @type {HTMLSelectElement} */ (kept().target);
  const options = [...select.options];
  const find = (/** @type {string} */ it) =>
    options.find(({ value }) => value === it) ?? options.find(({ label }) => squeeze(label) === squeeze(it));
  const chosen = wanted.map(find);
  const absent = wanted.find((it) => !find(it));
  if (absent !== undefined) {
    const labels = options.slice(0, 20).map(({ label }) => JSON.stringify(squeeze(label)));
    const more = options.length > labels.length ? ", ..." : "";
    return { absent: true, obstacle: `has no option ${JSON.stringify(absent)} (it has ${labels.join(", ")}${more})` };
  }
  if (chosen.some((it) => it?.matches(":disabled"))) return { obstacle: "has that option, but it is disabled" };
  if (wanted.length !== 1 && !select.multiple) return { obstacle: "takes exactly one option" };
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  announce(select);
  return {};
}

export function takesSeveral() {
  return field().multiple;
}

/** @param {{name: string, type: string, base64: string}[]} files */
export function attach(files) {
  const transfer = new DataTransfer();
  for (const { name, type, base64 } of files) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at += 1) bytes[at] = binary.charCodeAt(at);
    transfer.items.add(new File([bytes], name, { type }));
  }
  field().files = transfer.files;
  announce(field());
}
