// What a page tells its user: its messages, and the text by which a change in it can be seen.
import { accessibleName } from "./roles.js";
import { boxesOf, collapseSpace, is, pageState, selectAll } from "./targets.js";

/** @import { Look, Message } from "../steps.js" */

/** @param {Element} element */
export function renderedText(element) {
  // biome-ignore lint/performance/useDomNodeTextContent: hidden text is no part of what the user is told.
  return /** @type {HTMLElement} */ (element).innerText ?? "";
}

/** The innermost elements that are marked up as messages. @returns {Message[]} */
export function shownMessages() {
  const [MAX_LENGTH, MAX_MESSAGES] = [500, 40];
  const NAMES = "error invalid danger alert flash toast snack notice notification message success warning feedback";
  const named = NAMES.split(" ").map((name) => `[class*=${name} i], [id*=${name} i]`);
  const FIELD = "input:not([type=hidden i], [type=checkbox i]), select, textarea";
  const isMessage = (/** @type {Element} */ element) =>
    !is(element, "html, body, label, option, th, [class*=badge i], [class*=chip i], [aria-live=off]") &&
    !element.closest(`button, a[href], [contenteditable], tr:not(:has(${FIELD}))`) &&
    !is(element, FIELD) &&
    !element.querySelector(FIELD) &&
    // What is only for screen readers has a box of one pixel.
    boxesOf(element).some((box) => box.width > 2) &&
    /\p{L}/u.test(renderedText(element)) &&
    renderedText(element).length <= MAX_LENGTH;
  const all = selectAll(`[role=alert], [role=status], [aria-live], output, ${named}`, true).filter(isMessage);
  const innermost = all.filter((element) => !all.some((other) => other !== element && element.contains(other)));
  return innermost.slice(-MAX_MESSAGES).map((element) => {
    const marked = [element, ...all.filter((outer) => outer.contains(element)).reverse()];
    const marks = marked.map((it) => ["class", "id", "data-type", "data-status"].map((name) => it.getAttribute(name)));
    const [, bad, good] = /(error|invalid|danger|fail|negative|critical)|(success|positive)/i.exec(String(marks)) ?? [];
    const link = /** @type {HTMLAnchorElement | null} */ (element.querySelector("a[href]:not([href^='#'])"));
    return {
      text: collapseSpace(renderedText(element)),
      tone: bad ? "bad" : good ? "good" : "plain",
      href: link?.href,
    };
  });
}

/** Collects the page's messages for a while, since a toast may be gone before anyone looks. */
export function collectMessages() {
  const [DURATION, INTERVAL] = [15_000, 150];
  const messages = new Map();
  pageState().messages = messages;
  const timer = setInterval(() => {
    if (pageState().messages !== messages) return clearInterval(timer);
    for (const message of shownMessages()) messages.set(message.text, message);
  }, INTERVAL);
  setTimeout(() => clearInterval(timer), DURATION);
}

/** @returns {Look} */
export function lookAtPage() {
  const [MAX_LINES, MAX_LENGTH] = [1500, 300];
  /** Of a long page, its two ends are where something new appears. @type {<T>(all: T[]) => T[]} */
  const ends = (all) => all.filter((_, at) => at < MAX_LINES / 2 || at >= all.length - MAX_LINES / 2);
  const short = (/** @type {string} */ text) => collapseSpace(text).slice(0, MAX_LENGTH).toWellFormed();
  const lines = renderedText(document.body ?? document.documentElement).split(/[\n\t]/);
  const messages = new Map([
    ...(pageState().messages ?? []),
    ...shownMessages().map((it) => /** @type {const} */ ([it.text, it])),
  ]);
  const focused = /** @type {HTMLInputElement | null} */ (document.activeElement);
  const problem = focused?.form && !focused.form.noValidate ? focused.validationMessage : "";
  return {
    url: location.href,
    lines: ends(lines.map(short).filter(Boolean)),
    links: ends([...document.links]).map((link) => ({ text: short(link.textContent ?? ""), href: link.href })),
    messages: [...messages.values()],
    invalid: focused && problem ? `${accessibleName(focused)} ${problem}`.trim() : undefined,
  };
}
