// Reads a site's answer to a step from how its page has changed. The forge, a forged write and the sign-in all do so.
import { fillText } from "../template.js";

/** @import { Look, Message, Submission } from "../../steps.js" */
/** @import { Args } from "../../tap.js" */
/** @typedef {Pick<Look, "lines" | "links" | "messages"> & {hasMoved: boolean}} Change What is new on a page. */

const COMPLAINT =
  /\b(errors?|invalid|incorrect|wrong|fail(ed|ure)|denied|forbidden|refused|rejected|unauthori[sz]ed|already|taken|duplicate|required|must|cannot|can['’]t|could(n['’]t| not)|unable|not (allowed|valid|found|saved|permitted|recogni[sz]ed|match)|(does|did)n['’]t|too (long|short|many|large)|try again|locked|sorry)\b|fehler|ungültig|falsch|bereits|erreur|invalide|déjà|inválid|ya existe|ошибк|неверн|уже существ|错误|失败|已存在|エラー|失敗/i;
const CONFIRMATION =
  /\b(success\w*|saved|created|added|sent|thanks?|updated|deleted|removed|posted|submitted|published|received|filed|placed|booked|confirmed|done)\b|erfolgreich|gespeichert|danke|merci|succès|enregistr|gracias|guardad|успешно|спасибо|成功|ました/i;
const TELEMETRY =
  /(^|[/_.-])(analytics|telemetry|collect|track(ing)?|beacon|metrics?|logs?|logging|ping|heartbeat|keep-?alive|rum|vitals|sentry|envelope|stats|csp-report|socket\.io)([/_.-]|$)/i;
/** With more new lines than this, a page is another page, and its lines are no answer. */
const MAX_ANSWER_LINES = 8;
const MAX_WORDS_LENGTH = 500;

/** An address's path, with the route in its fragment. @param {string} url */
export function routeOf(url) {
  const { pathname, hash } = new URL(url);
  return pathname + (/^#[!/]/.test(hash) ? hash.split("?")[0] : "");
}

/** @type {(before: Look | undefined, after: Look) => Change} */
export function changeBetween(before, after) {
  /** One that was there before is new if there are now more of it. @type {<T>(old: T[] | undefined, now: T[], keyOf: (item: T) => string) => T[]} */
  const added = (old, now, keyOf) => {
    const known = Map.groupBy(old ?? [], keyOf);
    return now.filter((item) => known.get(keyOf(item))?.pop() === undefined);
  };
  return {
    lines: added(before?.lines, after.lines, String),
    links: added(before?.links, after.links, ({ text, href }) => `${text} ${href}`),
    messages: added(before?.messages, after.messages, ({ text }) => text),
    hasMoved: before !== undefined && routeOf(before.url) !== routeOf(after.url),
  };
}

/** @param {unknown} text */
export const oneLine = (text) => String(text).replace(/\s+/g, " ").trim();

/** A text without what the user entered, whose words are not the site's. @type {(text: string, values: unknown[]) => string} */
const ownWords = (text, values) =>
  values.reduce(
    (/** @type {string} */ rest, value) => (oneLine(value).length > 2 ? rest.replaceAll(oneLine(value), " ") : rest),
    text,
  );

/** @type {(text: string, values: unknown[]) => boolean} */
export const soundsBad = (text, values) => COMPLAINT.test(ownWords(text, values));

/** @type {(text: string, values: unknown[]) => boolean} */
export const soundsGood = (text, values) => CONFIRMATION.test(ownWords(text, values)) && !soundsBad(text, values);

/** The new lines, if they are few enough to be an answer. @param {Change} change */
export const answerLines = ({ lines }) => (lines.length <= MAX_ANSWER_LINES ? lines : []);

/** The new messages that object, by their markup or by their words. @type {(change: Change, values: unknown[]) => string[]} */
export const objections = ({ messages }, values) =>
  messages
    .filter(({ text, tone }) => tone === "bad" || (tone === "plain" && soundsBad(text, values)))
    .map(({ text }) => text);

/** Like `objections`, with unmarked lines where there are none. @type {(change: Change, values: unknown[]) => string[]} */
export function complaints(change, values) {
  const marked = objections(change, values);
  return marked.length ? marked : answerLines(change).filter((line) => soundsBad(line, values));
}

/** Some of a site's texts as one quotation. @param {string[]} texts */
export const quotation = (texts) => [...new Set(texts)].join(" ").slice(0, MAX_WORDS_LENGTH).toWellFormed();

/**
 * Whether a text fits a pattern, in which `*` is anything and `{{name}}` is an argument.
 * @type {(pattern: string, text: string, args?: Args) => boolean}
 */
export function fits(pattern, text, args = {}) {
  const [first, ...parts] = pattern.split("*").map((part) => fillText(part, args).replace(/\s+/g, " "));
  const last = parts.pop();
  if (last === undefined || !text.startsWith(first)) return text === first.trim();
  let at = first.length;
  for (const part of parts) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** Such as `POST /tickets`. @param {Submission} submission */
export const nameOfRequest = ({ method, url }) => `${method} ${new URL(url).pathname}`;

/** Whether a request holds one of some values, in any of the usual encodings. @type {(submission: Submission, values: unknown[]) => boolean} */
export function carries({ url, body }, values) {
  const text = `${url} ${body} ${[...new URLSearchParams(body)].flat()}`;
  const forms = (/** @type {string} */ value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
  ];
  return values.map(String).some((value) => value.length > 2 && forms(value).some((form) => text.includes(form)));
}

/**
 * Whether a request is a write of the user's, and not a query or a report on the page.
 * @type {(submission: Submission, values: unknown[]) => boolean}
 */
export function isUsersWrite(submission, values) {
  const { isQuery, isOwnSite, method, url } = submission;
  const mayBe = isOwnSite && method !== "SEND" && !TELEMETRY.test(new URL(url).pathname);
  return !isQuery && (mayBe || carries(submission, values));
}
