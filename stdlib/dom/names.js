// The namespaces, node types and ASCII string helpers that the DOM modules share.

export const XHTML = "http://www.w3.org/1999/xhtml";
export const SVG = "http://www.w3.org/2000/svg";
export const MATHML = "http://www.w3.org/1998/Math/MathML";

export const ELEMENT = 1;
export const TEXT = 3;
export const INSTRUCTION = 7;
export const COMMENT = 8;
export const DOCUMENT = 9;
export const DOCTYPE = 10;
export const FRAGMENT = 11;

/** The node number that stands for no node. */
export const NONE = -1;

/**
 * Splits at ASCII white space alone, as HTML does.
 * @param {string | null | undefined} text
 * @returns {string[]}
 */
export const words = (text) => text?.match(/[^ \t\n\f\r]+/g) ?? [];

/** @param {string} text */
export const collapse = (text) => words(text).join(" ");

/** @param {string} text */
export const lower = (text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase());

/** @param {string} text */
export const upper = (text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase());

/** @param {string} name */
export const hyphenate = (name) => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** @param {string} key */
export const isIndex = (key) => /^(0|[1-9]\d*)$/.test(key);
