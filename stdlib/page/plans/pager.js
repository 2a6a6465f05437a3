// Finds how a list goes on: a link to its next page, or a button. It is found afresh on each page, so a list that had
// one page when it was forged is followed when it has two.
//
// A wrong link gives another list's rows, so no one sign is enough: the label, the markup, the page numbers and the
// address each add to a score.

import { directionOf, numberedPagers, pageNumberOf, positionIn } from "./page-numbers.js";
import { isPagingForm, pagerMenu } from "./pager-forms.js";
import { meaningOfLabel, meaningOfNames } from "./pager-words.js";
import { lineOf } from "./text.js";
import { isDisplayed } from "./view.js";

/** @import { Control } from "./page-numbers.js" */
/** @import { View } from "./view.js" */
/**
 * @typedef {object} Pager
 * @property {string} [href] The next page's address.
 * @property {Element} [button] What to click for more, if no address leads there.
 * @property {boolean} [isSure] Whether it can mean nothing else. "Show more" may only unfold a text, and a link that no
 *   reader sees may be out of date.
 * @property {boolean} isFirst Whether this is the list's first page.
 * @property {number} [last] The highest page number that is shown.
 */

/**
 * A link's address, if it leads to another page of this site.
 * @type {(element: Element, view: View) => string | undefined}
 */
export function pageAddressOf(element, view) {
  const given = element.getAttribute("href")?.trim();
  const url = given ? URL.parse(given, view.original(element).baseURI) : null;
  const hostOf = (/** @type {{host: string}} */ { host }) => host.replace(/^www\./, "");
  if (!url || !/^https?:$/.test(url.protocol) || hostOf(url) !== hostOf(location)) return undefined;
  // A fragment is kept only if it is a route.
  if (!/^#[!/]|=/.test(url.hash)) url.hash = "";
  return given?.startsWith("#") && !url.hash ? undefined : url.href;
}

/** @type {(element: Element, view: View) => Control} */
export function controlOf(element, view) {
  const label = element.localName === "input" ? element.getAttribute("value") : lineOf(element, view);
  return { element, label: label ?? "", href: pageAddressOf(element, view) };
}

/** @param {Element} element */
export function isDisabled(element) {
  return [element, element.parentElement].some(
    (it) =>
      it?.matches("[disabled], [aria-disabled=true]") ||
      /(^|[\s_-])(disabled|inactive)(?![\w:])/i.test(it?.getAttribute("class") ?? ""),
  );
}

/**
 * What a control's label and markup say of it.
 * @param {Control} control
 */
export function signsOf({ element, label }) {
  const MAX_LABEL_LENGTH = 60;
  const image = label.length < MAX_LABEL_LENGTH ? element.querySelector("img, i, svg, span") : null;
  const described = [element, image].flatMap((it) =>
    ["aria-label", "title", "alt"].map((name) => it?.getAttribute(name) ?? ""),
  );
  const meanings = [label, ...described].map(meaningOfLabel).filter(Boolean);
  const parent = element.parentElement?.children.length === 1 ? element.parentElement : null;
  const names = [element, parent, image].flatMap((it) =>
    ["class", "id", "data-testid"].map((name) => it?.getAttribute(name) ?? ""),
  );
  const file = image?.getAttribute("src")?.split("/").at(-1) ?? "";
  return {
    meaning: meanings.find((meaning) => meaning !== "arrow") ?? meanings[0],
    named: meaningOfNames([...names, file].join(" ")),
    rel: element.getAttribute("rel")?.toLowerCase().split(/\s+/) ?? [],
  };
}

/** @param {Element} element */
export function isInPager(element) {
  return (
    element.closest(
      "[class*=pagin i], [class*=pager i], [class*=paging i], [class*=pagenav i], [class*=page-nav i], [class~=pages], [id*=pagin i], [id*=pager i], [aria-label*=pagin i]",
    ) !== null
  );
}

/**
 * How likely a control is to lead to the next page. It takes `MIN_SCORE` in `findPager` to be followed.
 * @type {(control: Control, isNextNumber: boolean, isNear: boolean) => number}
 */
export function scoreOfControl(control, isNextNumber, isNear) {
  const SCORES = { next: 4, older: 3, more: 3, arrow: 2, rel: 4, named: 3, number: 5, inPager: 2, near: 1 };
  const ADDRESS = { forward: 3, same: 1, back: -9, numbered: 0, other: -1 };
  const { element, href, label } = control;
  const { meaning, named, rel } = signsOf(control);
  const direction = href ? directionOf(href, location.href) : undefined;
  if (!isNextNumber) {
    const isAway =
      meaning === "away" || (meaning !== "older" && meaning !== "next" && (named === "away" || rel.includes("prev")));
    if (isAway || (pageNumberOf(label) !== undefined && !rel.includes("next"))) return 0;
  }
  const said = (meaning && meaning !== "away" ? SCORES[meaning] : 0) + (named && named !== "away" ? SCORES.named : 0);
  const signs = said + (rel.includes("next") ? SCORES.rel : 0) + (isNextNumber ? SCORES.number : 0);
  if (
    signs === 0 ||
    isDisabled(element) ||
    element.closest("[class*=carousel i], [class*=slide i], [class*=swiper i], [class*=calendar i]")
  )
    return 0;
  const place = (isInPager(element) ? SCORES.inPager : 0) + (isNear ? SCORES.near : 0);
  return signs + place + (href ? ADDRESS[direction ?? (positionIn(href) ? "numbered" : "other")] : 0);
}

/**
 * Whether a button stands right after the list, and not after some other, such as a sidebar's.
 * @type {(button: Element, near: {element: Element, isAfter: boolean}[]) => boolean}
 */
export function followsList(button, near) {
  const MAX_TEXT_BETWEEN = 300;
  const after = near.filter(({ isAfter }) => isAfter).map(({ element }) => element);
  const between = after.slice(0, after.indexOf(button)).filter((element) => !element.firstElementChild);
  const length = between.reduce((total, element) => total + (element.textContent ?? "").trim().length, 0);
  return (
    after.includes(button) &&
    length < MAX_TEXT_BETWEEN &&
    !button.closest("aside, [class~=sidebar], [class~=widget], #sidebar")
  );
}

/**
 * @param {{rows: Element[], near: {element: Element, isAfter: boolean}[], next?: string}} list Its items, the elements
 *   around it, and the selector of its next link if the plan has one.
 * @param {View} view
 * @returns {Pager}
 */
export function findPager({ rows, near, next }, view) {
  const MIN_SCORE = 4;
  const here = location.href.replace(/#(?![!/])[^=]*$/, "");
  const position = positionIn(here);
  const isFirstByAddress =
    !(position && position.value > Number(!position.isOffset)) &&
    !/[?&]_?(cursor|after|before|next|\w*token|max_id|since)=[^&]/i.test(here);
  if (next) {
    const element = [...view.root.querySelectorAll(next)].find((it) => !isDisabled(it) && isDisplayed(it, view));
    const href = element && pageAddressOf(element, view);
    return { isFirst: isFirstByAddress, ...(href ? { href } : { button: element }), isSure: true };
  }

  const inItems = new Set(rows.flatMap((row) => [row, ...row.querySelectorAll("a")]));
  const nearby = new Map(near.map(({ element, isAfter }) => [element, isAfter]));
  const links = [...view.root.querySelectorAll("a[href], link[rel~=next i], link[rel~=prev i]")].filter(
    (link) => !inItems.has(link),
  );
  const buttons = near
    .map(({ element }) => element)
    .filter((element) =>
      element.matches(
        "button, [role=button], input[type=button], input[type=submit], a:not([href]), li[tabindex], [onclick]:not(a)",
      ),
    );
  const controls = [...links, ...buttons].flatMap((element) => {
    const control = controlOf(element, view);
    const isScripted = nearby.has(element) && /^(#|javascript:|$)/i.test(element.getAttribute("href") ?? "");
    return control.href || isScripted ? [control] : [];
  });

  const pagers = numberedPagers(controls, view).filter(
    ({ next: control, box }) => !control?.href || isInPager(box) || nearby.has(box) || directionOf(control.href, here),
  );
  const nextNumbers = new Set(pagers.map((pager) => pager.next));
  /** Controls that lead to one address add up. @type {Map<unknown, {control: Control, score: number}>} */
  const totals = new Map();
  for (const control of controls.filter(({ href }) => href !== here)) {
    const score = scoreOfControl(control, nextNumbers.has(control), nearby.has(control.element));
    if (score <= 0 || (control.element.localName !== "link" && !isDisplayed(control.element, view))) continue;
    const known = totals.get(control.href ?? control);
    totals.set(control.href ?? control, {
      control: known?.control ?? control,
      score: known ? Math.max(known.score, score) + 1 : score,
    });
  }
  const ranked = [...totals.values()].filter(({ score }) => score >= MIN_SCORE).sort((a, b) => b.score - a.score);
  const { control } = ranked.find((entry) => entry.control.href) ?? ranked[0] ?? {};

  const pager = pagers.find((it) => it.next === control) ?? pagers.find((it) => nearby.has(it.box));
  const goesBack = () =>
    controls.some(
      ({ element, href }) => href && href !== here && element.matches("[rel~=prev i]") && !isDisabled(element),
    );
  const found = { isFirst: pager ? pager.current === 1 : isFirstByAddress && !goesBack(), last: pager?.last };
  if (!control) return { ...found, ...pagerMenu(near, view) };
  const { meaning, named } = signsOf(control);
  // The address of a "load more" link may give only a fragment of markup.
  if (
    control.href &&
    !(view.live && meaning === "more" && control.label.includes(" ") && !directionOf(control.href, here))
  ) {
    const isUnseen = !controls.some(({ href, element }) => href === control.href && element.localName !== "link");
    // A page that shows its readers the way back, and not the way on, is the last.
    const previous = controls.find(({ element }) => element.matches("link[rel~=prev i]"))?.href;
    const showsOnlyBack = controls.some(
      ({ href, element }) => previous && href === previous && element.localName === "a",
    );
    return isUnseen && (pager ? !pager.next : showsOnlyBack)
      ? found
      : { ...found, href: control.href, isSure: !isUnseen };
  }
  const loadsMore = (named === "more" || meaning === "more") && followsList(control.element, near);
  const isSure =
    isInPager(control.element) ||
    nextNumbers.has(control) ||
    (meaning === "next" && isPagingForm(control.element.closest("form")) && followsList(control.element, near)) ||
    Boolean(loadsMore && /load|laden|charger|carg|carreg|caric|загруз|[加載载]|result/i.test(control.label));
  return loadsMore || isSure || meaning === "next" ? { ...found, button: control.element, isSure } : found;
}
