// The helpers that a draft may contain. Their source text, with the `//` comments inside it, is copied into the draft,
// so each may use only those above it. The forge also calls them, to predict values with the code that will read them.

/** @import { Page } from "../../../stdlib/tap.js" */

/** A selector for the elements whose text is not part of the text around them. */
export const unseen = 'script, style, noscript, svg, sup:has(a), [hidden], [style*="display:"][style*="none"]';

/** @param {Element | null | undefined} element */
export const text = (element) => element?.textContent.replace(/\s+/g, " ").trim() || null;

/**
 * A node's text without its `unseen` parts, and with spaces around block elements.
 * @type {(node: any) => string}
 */
export const spaced = (node) => {
  if (node.nodeType !== 1) return node.nodeType === 3 ? node.data : "";
  const inner = [...node.childNodes].map((it) => (it.matches?.(unseen) ? "" : spaced(it))).join("");
  return node.matches("br, div, li, p") ? ` ${inner} ` : inner;
};

/**
 * Like `text`, but without `unseen` parts, and with spaces between block elements.
 * @param {Element | null | undefined} element
 */
export const words = (element) => (element && spaced(element).replace(/\s+/g, " ").trim()) || null;

/**
 * An element's text without its children's, and without separators at either end.
 * @param {Element | null | undefined} element
 */
export const ownText = (element) => {
  const pieces = [...(element?.childNodes ?? [])].map((it) => (it.nodeType === 3 ? it.textContent : " "));
  const whole = pieces.join("").replace(/\s+/g, " ");
  return whole.replace(/^([ ,:·•|–—]|- )+|[ ,:·•|–—-]+$/g, "") || null;
};

/**
 * One part of a line such as "Berlin · 3 days ago".
 * @type {(line: string | null, index: number) => string | null}
 */
export const part = (line, index) => line?.split(/[·•|]/)[index]?.trim() || null;

/** @type {(root: Element | undefined, selector: string) => (string | null)[]} */
export const texts = (root, selector) => [...(root?.querySelectorAll(selector) ?? [])].map(text);

/**
 * The last element under `root` that matches a selector and whose text matches a pattern.
 * @type {(root: Element | undefined, selector: string, pattern: RegExp) => Element | undefined}
 */
export const saying = (root, selector, pattern) => {
  return [...(root?.querySelectorAll(selector) ?? [])].findLast((it) => pattern.test(text(it) ?? ""));
};

/** @type {(element: Element | null | undefined, name: string) => string | null} */
export const attribute = (element, name) => element?.getAttribute(name)?.trim() || null;

/** @type {(address: string | null | undefined, base: string) => string | null} */
export const absolute = (address, base) => (address && URL.parse(address, base)?.href) || null;

/** @type {(element: Element | null | undefined, name?: string) => string | null} */
export const link = (element, name = "href") => {
  const address = element?.getAttribute(name);
  return (address && URL.parse(address, document.baseURI)?.href) || null;
};

/** @param {string | number | null | undefined} amount */
export const number = (amount) => {
  // One amount, such as "1,234 points", "$9.50" or "1.2k". Anything else is null.
  const pattern = /^\D*?([-−]?)\p{Sc}?(?<![.,])([1-9]\d{0,2}(?:,\d{3})+|\d+)(\.\d+)?([kKMB]|\s?[万亿])?(\D*)$/u;
  const [, minus, whole, fraction = "", unit = "", rest] = pattern.exec(String(amount)) ?? [];
  if (!whole || /^[a-z]|^\s?([千百万萬亿億]|([kmb]|[mb]n|mio|\w+illion|thousand)\b)/i.test(rest)) return null;
  const power = { k: 3, K: 3, 万: 4, M: 6, 亿: 8, B: 9 }[unit.trim()] ?? 0;
  return Number(`${minus && "-"}${whole.replaceAll(",", "")}${fraction}e${power}`);
};

/** @param {string | null | undefined} amount */
export const commaNumber = (amount) => {
  // Here "1.234,5" and "1 234,5" are 1234.5.
  return number(amount?.replace(/[.,]|(?<=\d)\s(?=\d)/g, (mark) => (mark === "," ? "." : ",")));
};

/** @type {(items: Element[], index: number, selector: string) => Element[]} */
export const beside = (items, index, selector) => {
  // An item goes on in its siblings, as far as the next item.
  const found = [];
  for (let it = items[index].nextElementSibling; it && it !== items[index + 1]; it = it.nextElementSibling) {
    if (it.matches(selector)) found.push(it);
  }
  return found;
};

/** @param {{rows: Iterable<{cells: Iterable<any>}>} | null | undefined} table */
export const grid = (table) => {
  // A cell that spans rows or columns stands in each of its places.
  const rows = [...(table?.rows ?? [])];
  /** @type {any[][]} */
  const lines = rows.map(() => []);
  for (const [y, row] of rows.entries()) {
    let x = 0;
    for (const cell of row.cells) {
      while (lines[y][x]) x += 1;
      for (const line of lines.slice(y, y + (cell.rowSpan || 1))) {
        for (let step = 0; step < cell.colSpan; step += 1) line[x + step] = cell;
      }
    }
  }
  return lines;
};

/**
 * The children of an XML element that have this tag name.
 * @type {(item: Element, name: string) => Element[]}
 */
export const tags = (item, name) => [...item.children].filter((it) => it.tagName === name);

/**
 * The text of an HTML fragment.
 * @param {string | null} html
 */
export const plain = (html) => html && text(new DOMParser().parseFromString(html, "text/html").body);

/** @param {string} message */
export const drift = (message) => Object.assign(new Error(message), { code: "drift" });

/** @type {(amount: unknown, factor: number | undefined) => number | null} */
export const scaled = (amount, factor) => {
  // The data has another unit than the page shows. Rounding to 15 digits drops the floating-point residue.
  const isNumber = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/.test(String(amount));
  return isNumber && factor ? Number((Number(amount) * factor).toPrecision(15)) : null;
};

/** @type {(address: string | URL, login: string) => string} */
export const withLogin = (address, login) => {
  const [username, password = ""] = login.split(/:(.*)/s).map(encodeURIComponent);
  return Object.assign(new URL(address), { username, password }).href;
};

/** @type {(page: Page, address: string, login: string) => ReturnType<Page["nav"]>} */
export const openWithLogin = async (page, address, login) => {
  const opened = await page.nav(withLogin(address, login));
  // A browser remembers the login. Left in the address, it would break the page's own `fetch`.
  return (await page.capabilities()).runtime === "http" ? opened : page.nav(address);
};

/**
 * Removes the `user:password@` from every URL in some data.
 * @type {<T>(data: T) => T}
 */
export const withoutLogins = (data) => JSON.parse(JSON.stringify(data).replace(/(?<=:\/\/)[^\s"/?#]+@/g, ""));
