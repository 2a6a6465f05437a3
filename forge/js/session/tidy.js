// Turns the steps that were taken into those that matter: no sign-in, no refused try, and nothing after the write.
import {
  carries,
  changeBetween,
  complaints,
  isUsersWrite,
  nameOfRequest,
  objections,
} from "../../../stdlib/plans/steps/answers.js";
import { failure } from "../common.js";

/** @import { Look, Submission, TakenStep } from "../../../stdlib/steps.js" */
/**
 * @typedef {TakenStep & {writes: Submission[], after?: Look, dialog?: TakenStep, endedAt: number}} Done A step, with what came of it.
 */

const TYPING = ["type", "fill"];
/** A sign-in has no more steps before its password than a button, a name and a "Next". */
const MAX_STEPS_BEFORE_PASSWORD = 3;

/** What was entered, by which a request can be told to be the user's. @param {TakenStep[]} steps */
export const valuesOf = (steps) =>
  steps.filter(({ action }) => [...TYPING, "keys"].includes(action)).flatMap(({ value }) => value ?? []);

/** Folds a dialog's answer into the step that opened it, and chosen files into the click that asked for them. @param {TakenStep[]} taken */
function fold(taken) {
  /** @type {(TakenStep & {dialog?: TakenStep})[]} */
  const steps = [];
  let dialog;
  for (const step of taken.filter(({ action }) => action !== "eval")) {
    const last = steps.at(-1);
    if (step.action === "dialog" && step.wasOpen && last) last.dialog = step;
    else if (step.action === "dialog") dialog = step;
    else if (step.action === "upload" && step.continues && last?.action === "click")
      Object.assign(last, { action: "upload", value: step.value });
    else if (!(step.action === "keys" && step.isSecret && last?.isSecret)) {
      steps.push({ ...step, dialog });
      dialog = undefined;
    }
  }
  return steps;
}

/**
 * Gives each step the writes that followed it. A request that the page also made before any step is its own, unless it
 * holds what was entered.
 * @type {(taken: TakenStep[], submissions: Submission[], last: Look | undefined) => Done[]}
 */
export function withOutcomes(taken, submissions, last) {
  const [steps, values] = [fold(taken), valuesOf(taken)];
  const usual = submissions.filter(({ began }) => began < steps[0]?.began).map(nameOfRequest);
  const writes = submissions.filter(
    (it) => isUsersWrite(it, values) && (carries(it, values) || !usual.includes(nameOfRequest(it))),
  );
  return steps.map((step, at) => {
    const endedAt = steps[at + 1]?.began ?? Infinity;
    const after = steps.slice(at + 1).find(({ before }) => before)?.before ?? last;
    return { ...step, endedAt, after, writes: writes.filter(({ began }) => began >= step.began && began < endedAt) };
  });
}

/** Throws if a script sent the write, since that is no step that could be taken again. @type {(taken: TakenStep[], steps: Done[]) => void} */
export function refuseScripted(taken, steps) {
  const isScripted = (/** @type {Done} */ { action, began, writes }) =>
    !["click", "press"].includes(action) &&
    taken.some(
      (script) =>
        script.action === "eval" && script.began > began && writes.some((write) => write.began >= script.began),
    );
  if (steps.some(isScripted))
    throw failure(
      "usage",
      "a script sent the write, and scripts are not kept as steps",
      "Do it again with `click`, `type` and `select`.",
    );
}

/** The steps after a sign-in, if they begin with one. @type {(steps: Done[], marks: string[]) => Done[]} */
export function afterSignIn(steps, marks) {
  const password = steps.findIndex(({ isSecret }) => isSecret);
  if (password < 0 || password > MAX_STEPS_BEFORE_PASSWORD) return steps;
  const lastSecret = steps.findLastIndex(
    (step, at) =>
      step.isSecret && steps.slice(password, at).every(({ action, isSecret }) => isSecret || !TYPING.includes(action)),
  );
  const sent = steps.findIndex((step, at) => at >= lastSecret && step.writes.length > 0);
  const isMarked = valuesOf(steps.slice(0, sent)).some((value) => marks.includes(value));
  return sent < 0 || sent === steps.length - 1 || isMarked ? steps : steps.slice(sent + 1);
}

/** What the site said in refusing a step, or undefined if it did not. @type {(step: Done, values: string[]) => string[] | undefined} */
export function refusalOf({ before, after, writes }, values) {
  const change = after && changeBetween(before, after);
  const last = writes.at(-1);
  if (last && Number(last.status) >= 400)
    return [...(change ? complaints(change, values) : []), `${nameOfRequest(last)} answered ${last.status}`];
  if (!change || change.messages.some(({ tone }) => tone === "good")) return undefined;
  const isListed = [...change.lines, ...change.links.map(({ text }) => text)].some((text) => values.includes(text));
  const words = change.hasMoved || isListed ? (isListed ? [] : objections(change, values)) : complaints(change, values);
  return words.length ? words : undefined;
}

/** Drops a try that the site refused and that was made again, and a text that was typed over. @param {Done[]} steps */
export function withoutRetries(steps) {
  const values = valuesOf(steps);
  /** @type {(a: Done, b: Done) => boolean} */
  const isSame = (a, b) =>
    a.action === b.action && a.target === b.target && (a.target !== undefined || a.value === b.value);
  const isRetried = (/** @type {Done} */ step, /** @type {number} */ at) =>
    ["click", "press"].includes(step.action) &&
    (refusalOf(step, values) || step.after?.invalid) &&
    steps.slice(at + 1).some((later) => isSame(step, later) || (step.writes.length && later.writes.length));
  const kept = steps.filter((step, at) => !isRetried(step, at));
  const isEntry = (/** @type {Done} */ { action }) => [...TYPING, "select"].includes(action);
  return kept.filter((step, at) => {
    const again = kept.findIndex((later, index) => index > at && isSame(step, later));
    return !(isEntry(step) && again > 0 && kept.slice(at, again).every(isEntry));
  });
}
