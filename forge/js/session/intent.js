// Decides whether some steps write or only read, and which of them send a write. In doubt, they write.
import { preferring } from "../../../stdlib/page/targets.js";
import { carries, changeBetween, nameOfRequest, soundsGood } from "../../../stdlib/plans/steps/answers.js";
import { valuesOf } from "./tidy.js";

/** @import { Done } from "./tidy.js" */

const SEARCHES =
  /^(search|find|filter|apply filters?|look ?up|go|show|suchen?|rechercher|buscar|cerca|zoeken|найти|поиск|搜索|検索|查询)(?![\p{L}])/iu;
/** A link may write by a GET, or a button by a socket, so these names count by themselves. */
const WRITES =
  /^(save|send|create|add to|delete|remove|confirm|pay|buy|order|post|publish|approve|reject|archive|(up|down)?vote|(un)?(like|follow|subscribe|star)|mark as|cancel \w+|(log|sign) ?out)\b/i;

/** @param {Done} step */
const nameOfTarget = ({ target = "" }) => JSON.parse(/\[name=("(?:[^"\\]|\\.)*")\]/.exec(target)?.[1] ?? '""');

/** Whether a step's POST is that of a search form. @type {(step: Done, steps: Done[]) => boolean} */
function isSearch(step, steps) {
  const { before, after, writes } = step;
  const isConfirmed =
    after &&
    changeBetween(before, after).messages.some(
      ({ text, tone }) => tone === "good" || soundsGood(text, valuesOf(steps)),
    );
  const control = step.action === "press" ? (steps[steps.indexOf(step) - 1] ?? step) : step;
  const isNamed =
    control.isSearch || SEARCHES.test(nameOfTarget(control) || (control.target ?? "").replace(/^label=/, ""));
  return isNamed && !isConfirmed && !WRITES.test(nameOfTarget(step)) && writes.every(({ method }) => method === "POST");
}

/** Puts `*` for what may differ in a path from one record to the next. @type {(path: string, marks: string[]) => string} */
export function pathPattern(path, marks) {
  const slugOf = (/** @type {string} */ text) => text.toLowerCase().replace(/%[\da-f]{2}|[^a-z\d]/g, "");
  const varies = (/** @type {string} */ segment) =>
    /\d/.test(segment.replace(/^(v\d+|\d\.\d)$|%[\dA-F]{2}/g, "")) ||
    marks.some((mark) => slugOf(mark) && slugOf(segment).includes(slugOf(encodeURIComponent(mark.toWellFormed()))));
  return path.replace(/[^/#]+/g, (segment) => (varies(segment) ? "*" : segment));
}

/**
 * The `sends` of each step. None has one if the steps only read.
 * @type {(steps: Done[], marks: string[], intent: string | undefined) => (string | undefined)[]}
 */
export function sendsOf(steps, marks, intent) {
  if (intent === "read") return steps.map(() => undefined);
  const isSending = (/** @type {Done} */ step) =>
    step.writes.length > 0 && (intent === "write" || !isSearch(step, steps));
  const last = steps.findLastIndex(isSending);
  if (last < 0) {
    const named = steps.findLastIndex((step) => step.action === "click" && WRITES.test(nameOfTarget(step)));
    const at = named < 0 && intent === "write" ? steps.length - 1 : named;
    return steps.map((_, index) => (index === at ? "GET" : undefined));
  }
  // What a field sends before the last step only checks its value or keeps a draft, and a dry run holds that back.
  return steps.map((step, at) => {
    const isOnField = !["click", "press"].includes(step.action) || step.target?.startsWith("label=");
    if (!isSending(step) || (at < last && isOnField)) return undefined;
    const own = preferring(step.writes, ({ isOwnSite }) => isOwnSite);
    const [method, path] = nameOfRequest(own.findLast((write) => carries(write, valuesOf(steps))) ?? own[0]).split(" ");
    return `${method} ${pathPattern(path, marks)}`;
  });
}
