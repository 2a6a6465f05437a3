// An element's text as a person reads it. A line break stands wherever the layout would have one.

/** @import { View } from "./view.js" */
/**
 * @typedef {object} Piece The text of one node, with what decides whether it is read among its siblings.
 * @property {string} text
 * @property {string} [tag] Absent for a text node.
 * @property {boolean} [isStruck]
 * @property {boolean} [isOffscreen]
 * @property {boolean} [isAriaHidden]
 * @property {boolean} [isRaised] Whether it is set as cents are.
 */

/** @param {string} tag */
export function isBlockTag(tag) {
  return /^(br|hr|div|p|li|[uod]l|d[td]|h\d|table|t[rdh]|section|article|header|footer|blockquote|pre|address|figure|figcaption|form|fieldset)$/.test(
    tag,
  );
}

/**
 * Joins an element's children into one piece. The forge calls this too, on its snapshot of a page.
 * @type {(own: Omit<Piece, "text">, children: Piece[]) => Piece}
 */
export function joinPieces(own, children) {
  const hasDigit = (/** @type {Piece} */ piece) => /\d/.test(piece.text);
  const hasWord = (/** @type {Piece} */ piece) => /[\p{L}\p{N}]/u.test(piece.text);
  let kept = children;
  /** @type {(isDropped: (piece: Piece) => unknown, replaces: (piece: Piece) => unknown) => void} */
  const drop = (isDropped, replaces) => {
    if (kept.some(isDropped) && kept.some((piece) => !isDropped(piece) && replaces(piece)))
      kept = kept.filter((piece) => !isDropped(piece));
  };
  // An amount that is drawn in parts often has a plain twin for screen readers.
  drop(
    (piece) => piece.isAriaHidden && hasDigit(piece),
    (piece) => piece.isOffscreen && hasDigit(piece),
  );
  drop((piece) => piece.isOffscreen && !hasDigit(piece), hasWord);
  drop((piece) => piece.isOffscreen, hasDigit);
  drop((piece) => piece.isStruck && hasDigit(piece), hasDigit);
  drop(
    (piece) => piece.tag === "del",
    (piece) => piece.tag === "ins",
  );

  const isMoney = kept.some((piece) => piece.isRaised) && kept.some((piece) => /\p{Sc}/u.test(piece.text));
  let text = "";
  for (const piece of kept) {
    const isCents = isMoney && piece.isRaised && /^\d\d\s*\p{Sc}?$/u.test(piece.text.trim()) && /\d\s*$/.test(text);
    text = isCents
      ? text.trimEnd() + (/\.\d{3}\s*$/.test(text) ? "," : ".") + piece.text.trimStart()
      : text + piece.text;
  }
  const worded = kept.filter(hasWord);
  const allAre = (/** @type {"isStruck" | "isOffscreen" | "isAriaHidden"} */ flag) =>
    own[flag] || (worded.length > 0 && worded.every((piece) => piece[flag]));
  return {
    ...own,
    text: isBlockTag(own.tag ?? "") ? `\n${text}\n` : text,
    isStruck: allAre("isStruck"),
    isOffscreen: allAre("isOffscreen"),
    isAriaHidden: allAre("isAriaHidden"),
  };
}

/** @type {(element: Element, view: View) => Omit<Piece, "text">} */
export function traitsOf(element, view) {
  const tag = element.localName;
  return {
    tag,
    isStruck: view.isStruck(element),
    isOffscreen: view.isOffscreen(element),
    isAriaHidden: element.getAttribute("aria-hidden") === "true",
    isRaised: tag === "sup" || /cents|fraction|decimal/i.test(element.getAttribute("class") ?? ""),
  };
}

/**
 * What a form field shows, or undefined if the element is no field. A password is never read.
 * @type {(element: Element, view: View) => string | undefined}
 */
export function fieldText(element, view) {
  const [tag, field] = [element.localName, /** @type {any} */ (view.original(element))];
  if (tag === "textarea") return view.live ? field.value : (element.textContent ?? "");
  if (tag === "select") {
    const marked = [...field.querySelectorAll("option[selected]")];
    const unmarked = field.hasAttribute("multiple") ? [] : [...field.querySelectorAll("option")].slice(0, 1);
    const chosen = view.live ? [...field.selectedOptions] : marked.length ? marked : unmarked;
    // An option with an empty value is a placeholder, such as "---------".
    const labels = chosen.filter((option) => option.getAttribute("value") !== "").map((option) => option.textContent);
    return labels.join(", ");
  }
  if (tag !== "input") return undefined;
  if (/^(hidden|password|file|submit|button|image|reset|checkbox|radio)$/i.test(field.getAttribute("type") ?? ""))
    return "";
  return view.live ? field.value : (field.getAttribute("value") ?? "");
}

/** @type {(node: Node, view: View) => Piece} */
export function pieceOf(node, view) {
  if (node.nodeType !== 1) return { text: node.nodeType === 3 ? (node.textContent ?? "").replace(/\s+/g, " ") : "" };
  const element = /** @type {Element} */ (node);
  const value = fieldText(element, view);
  const children = value === undefined ? piecesOf([...element.childNodes], view) : [{ text: value && ` ${value} ` }];
  return joinPieces(traitsOf(element, view), children);
}

/** @type {(nodes: Node[], view: View) => Piece[]} */
export function piecesOf(nodes, view) {
  const shown = nodes.filter((node) => node.nodeType !== 1 || !view.isHidden(/** @type {Element} */ (node)));
  return shown.map((node) => pieceOf(node, view));
}

/**
 * An element's text on one line.
 * @type {(element: Element, view: View) => string}
 */
export function lineOf(element, view) {
  return pieceOf(element, view).text.replace(/\s+/g, " ").trim();
}

/**
 * A label without its letter case, spaces and punctuation, so that "Due date:" equals "DUE DATE ▲".
 * @param {string} text
 */
export function foldLabel(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "") || text.trim();
}
