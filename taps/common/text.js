// Helpers that turn HTML and timestamps into column values.
const BLOCK = /^(p|div|br|li|td|th|dd|dt|pre|blockquote|h[1-6])$/i;

/**
 * Text on one line, or null if there is none.
 * @param {string | null | undefined} text
 */
export function oneLine(text) {
  return text?.replace(/\s+/g, " ").trim() || null;
}

/** @param {string} html */
export function parseHtml(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/**
 * What a reader sees of an element, on one line. List items are separated by semicolons.
 * @param {Element | null | undefined} element
 * @param {string} [unwanted] A selector for the parts to leave out.
 */
export function visibleText(element, unwanted = "script, style") {
  if (!element) return null;
  const hidden = new Set(element.querySelectorAll(unwanted));
  /** @type {(node: Node) => string} */
  const read = (node) => {
    if (node.nodeName === "#text" || node.nodeName === "#cdata-section") return node.textContent ?? "";
    if (hidden.has(/** @type {Element} */ (node))) return "";
    const text = [...node.childNodes].map(read).join("");
    if (/^li$/i.test(node.nodeName) && /** @type {Element} */ (node).nextElementSibling) {
      return ` ${text.trimEnd().replace(/[^.,;:!?]$/, "$&;")} `;
    }
    return BLOCK.test(node.nodeName) ? ` ${text} ` : text;
  };
  return oneLine(read(element));
}

/**
 * A fragment of HTML as text on one line.
 * @param {string | null | undefined} html
 */
export function htmlText(html) {
  return html && /[<&]/.test(html) ? visibleText(parseHtml(`<body>${html}`).body) : oneLine(html);
}

/**
 * A time as `2026-02-01T09:30:00Z`, or null if it cannot be read.
 * @param {string | number | null | undefined} time A date's text, or Unix seconds.
 */
export function isoTime(time) {
  const milliseconds = typeof time === "number" ? time * 1000 : Date.parse(time ?? "");
  return Number.isNaN(milliseconds) ? null : new Date(milliseconds).toISOString().replace(/\.\d+Z$/, "Z");
}
