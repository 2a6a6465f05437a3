// Page numbers: in an address, and in a pager that shows them in a row.
import { lineOf } from "./text.js";

/** @import { View } from "./view.js" */
/** @typedef {{element: Element, label: string, href?: string}} Control A link or a button. */

/**
 * Whether a parameter's name says that it holds a page's number or an offset.
 * @param {string} name
 */
export function isPositionName(name) {
  return (
    /(^|[^a-z])(p|pg|pn|paged?|pagina|página|seite|strona|sayfa|side|sida|offset|start|skip|from)($|[^a-z])|page|pagen_|offset|^start/i.test(
      name,
    ) && !/size|limit|per|count|id$|date|time|year/i.test(name)
  );
}

/**
 * The page number or offset that an address states under a telling name, if any.
 * @type {(address: string) => {value: number, isOffset: boolean} | undefined}
 */
export function positionIn(address) {
  const { pathname, search, hash } = new URL(address);
  const stated = [
    ...`${search}${hash}`.matchAll(/[?&#;]([^=&?#;]+)=(\d+)(?=[&#;]|$)/g),
    ...pathname.matchAll(/([a-z]+)[/_=-]?(\d+)(?=[/.]|$)/gi),
  ];
  const [, name, value] =
    stated.findLast(([text, key]) => isPositionName(key) && !/^(p|from|start)\//.test(text)) ?? [];
  return name ? { value: Number(value), isOffset: /offset|start|skip|from/i.test(name) } : undefined;
}

/**
 * How a link's address stands to the page's: `forward` or `back` in the same list, `same` list in no known direction,
 * or undefined if it seems to be another page altogether.
 * @type {(href: string, here: string) => "forward" | "back" | "same" | undefined}
 */
export function directionOf(href, here) {
  const [to, from] = [new URL(href), new URL(here)];
  const stemOf = (/** @type {URL} */ { pathname }) =>
    pathname
      .replace(/\.\w+$/, "")
      .replace(/([/_,-](page|p|seite|pagina|index|default|start|offset))?[/_,=-]*\d*\/?$/i, "");
  const [a, b] = [stemOf(to), stemOf(from)];
  const isSameList = a === b || (b.length > 1 && a.startsWith(b)) || (a.length > 1 && b.startsWith(a));
  const [next, current] = [positionIn(href), positionIn(here)];
  if (!next) return isSameList ? (current ? "back" : "same") : undefined;
  if (!isSameList) return undefined;
  const value = current?.value ?? 0;
  // Page 1 is the second page where the count starts from 0, and the first where it does not.
  if (next.value === value || (!current && next.value === 1)) return "same";
  return next.value > value ? "forward" : "back";
}

/**
 * The number that a pager's label shows, as in "2", "[2]" or "Page 2". A range such as "21-40" gives its page.
 * @param {string} label
 */
export function pageNumberOf(label) {
  const [, first, last] = (/^\[?(\d+) ?[-–] ?(\d+)\]?$/.exec(label) ?? []).map(Number);
  if (last > first && (first - 1) % (last - first + 1) === 0) return last / (last - first + 1);
  const digits = /^[[(|\s]*(?:page|seite|página|第)?\s*(\d{1,5})\s*[页頁]?[\])|,.\s]*$/i.exec(label)?.[1];
  return digits ? Number(digits) : undefined;
}

/**
 * Finds the rows of page numbers among some controls, and in each the current page and the control for the next.
 * @param {Control[]} controls
 * @param {View} view
 * @returns {{box: Element, current: number, last: number, next?: Control}[]}
 */
export function numberedPagers(controls, view) {
  const [MAX_DEPTH, MAX_PAGER_TEXT] = [4, 400];
  const here = location.href;
  const numbered = controls.filter((control) => pageNumberOf(control.label) !== undefined);
  /** The numbers that an element shows, as text nodes, which include the current page's. @param {Element} box */
  const numbersIn = (box) =>
    [box, ...box.querySelectorAll(":not(option, script)")].flatMap((element) =>
      [...element.childNodes].flatMap((node) => {
        const number = node.nodeType === 3 ? pageNumberOf((node.textContent ?? "").trim()) : undefined;
        return number === undefined ? [] : [{ number, element }];
      }),
    );
  /** @type {Map<Element, ReturnType<typeof numbersIn>>} */
  const boxes = new Map();
  for (const { element } of numbered) {
    for (
      let box = element.parentElement, depth = 0;
      box && !boxes.has(box) && depth < MAX_DEPTH;
      box = box.parentElement, depth += 1
    ) {
      if ((box.textContent ?? "").replace(/\s+/g, " ").length > MAX_PAGER_TEXT) break;
      const numbers = numbersIn(box);
      if (numbers.length > 1) boxes.set(box, numbers);
      if (numbers.length > 1) break;
    }
  }
  return [...boxes].flatMap(([box, numbers]) => {
    if (
      box.closest(
        "[class*=calendar i], [id*=calendar i], [class*=datepicker i], [class*=carousel i], [class*=slider i]",
      )
    )
      return [];
    const own = numbered.filter((control) => box.contains(control.element));
    const byNumber = new Map(own.map((control) => [pageNumberOf(control.label) ?? 0, control]));
    const isMarked = (/** @type {Element} */ element) =>
      [element, element.parentElement].some(
        (it) =>
          it &&
          it !== box &&
          (it.matches("[aria-current]:not([aria-current=false]), [disabled]") ||
            /active|current|selected|\b(cur|on|sel|this)\b/i.test(it.getAttribute("class") ?? "")),
      );
    const touchesOthers = (/** @type {number} */ number) => byNumber.has(number + 1) || byNumber.has(number - 1);
    const known = [...byNumber.keys()];
    const current =
      numbers.find(({ element, number }) => isMarked(element) && touchesOthers(number))?.number ??
      numbers.find(({ number }) => !byNumber.has(number) && touchesOthers(number))?.number ??
      known.find((number) => byNumber.get(number)?.href === here) ??
      (positionIn(here) ? undefined : known.includes(2) ? 1 : undefined);
    // Page sizes, years and ratings are rows of numbers too, but a pager's start from its first page or skip to it.
    if (
      current === undefined ||
      !touchesOthers(current) ||
      (current > 1900 && !positionIn(here)) ||
      /★|star|rating/i.test(lineOf(box, view) + box.getAttribute("class"))
    )
      return [];
    return [{ box, current, last: Math.max(current, ...known), next: byNumber.get(current + 1) }];
  });
}
