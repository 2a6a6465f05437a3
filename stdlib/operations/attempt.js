// What all actions share: they run one at a time, retry until the target is ready, and report what was in the way.

import { now } from "../clock.js";
import { effects } from "../effects.js";
import { TapError } from "../error.js";
import * as actionability from "../page/actionability.js";
import * as targets from "../page/targets.js";
import { locate } from "./frames.js";
import { watchRequests } from "./idle.js";
import { evaluateIn, noteInput, sleep, timeoutOf } from "./primitives.js";
import { bundle } from "./serialize.js";
import { describeStep } from "./step-log.js";

/** @import { Actionability, Point } from "../page/actionability.js" */
/** @import { Purpose } from "../page/targets.js" */
/** @import { Frame } from "./frames.js" */
/** @typedef {{obstacle?: string, absent?: boolean, name?: string} | undefined} AttemptFailure */
/**
 * A target that is ready for an action. `point` is in the top document's viewport, and `inner` is in its own frame's.
 * @typedef {{frame: Frame, name: string, point: Point, inner: Point}} ReadyTarget
 */

const TIMEOUT = 5000;
const RETRY_DELAYS = [0, 20, 50, 100];

const checkActionability = bundle(actionability.checkActionability, targets, actionability);
const mapToParentFrame = bundle(actionability.mapToParentFrame, targets, actionability);

/**
 * The latest queued action. It starts undefined because QuickJS cannot keep a promise in its snapshot.
 * @type {Promise<unknown> | undefined}
 */
let queueTail;

/**
 * Runs an action after those already queued. A page has one pointer and one focus, so actions must not overlap.
 * @template T
 * @param {() => Promise<T>} action
 */
export function enqueue(action) {
  const result = Promise.resolve(queueTail).then(action);
  queueTail = result.catch(() => {});
  return result;
}

/**
 * Finds the target and calls `action`, and retries until that reports no obstacle or the timeout passes.
 * @param {string} verb
 * @param {unknown} target
 * @param {Purpose} purpose
 * @param {{timeout?: number} | number | undefined} options
 * @param {(frame: Frame, tries: number) => Promise<AttemptFailure>} action
 */
export async function attempt(verb, target, purpose, options, action) {
  if (typeof target !== "string" || !target.trim()) {
    throw new TapError("script", `${verb} needs a target`, "Give a CSS selector, or text that the page shows.");
  }
  const timeout = timeoutOf(options, TIMEOUT);
  const quoted = JSON.stringify(target);
  /** @type {string[]} */
  const steps = [];
  // The timeout starts at the page's first answer, so that the browser's start-up does not count against it.
  let deadline;
  let waitsLonger = false;
  for (let tries = 0; ; tries += 1) {
    const { frame, hint, timedOut } = await locate(target, purpose, waitsLonger);
    deadline ??= now() + timeout;
    /** @type {AttemptFailure} */
    const failure = frame
      ? await action(frame, tries).catch((error) =>
          error.lost ? { obstacle: "left the page" } : Promise.reject(error),
        )
      : { absent: true, name: "nothing on the page", obstacle: `matches ${quoted}` };
    if (!failure?.obstacle) return;
    const step = `${failure.name ?? "it"} ${failure.obstacle}`;
    if (!steps.includes(step)) steps.push(step);
    if (now() >= deadline) {
      if (!frame && timedOut && !waitsLonger) {
        waitsLonger = true;
        continue;
      }
      const error = failure.absent
        ? new TapError("not_found", `cannot ${verb}: ${step}`, hint)
        : new TapError("not_actionable", `cannot ${verb} ${quoted}: ${step}`, hintFor(step));
      throw Object.assign(error, {
        steps: [`looked for ${quoted}`, ...steps.slice(-8), `gave up after ${timeout} ms`],
      });
    }
    await sleep(RETRY_DELAYS[Math.min(tries, RETRY_DELAYS.length - 1)]);
  }
}

/** @param {string} step */
function hintFor(step) {
  if (step.endsWith(" that match")) return 'Say which, as in role=button[name="Edit"][near="Text of its row"].';
  if (step.includes(" is covered by ")) return "Close what covers it first.";
  return "If it only needs more time, give {timeout} as the last argument.";
}

/**
 * Like `attempt`, but queued, and for an action whose target must be visible, stable, enabled and not covered.
 * @param {string} verb
 * @param {unknown} target
 * @param {Purpose} purpose
 * @param {{timeout?: number} | number | undefined} options
 * @param {(target: ReadyTarget) => Promise<AttemptFailure>} action
 */
export function attemptWhenActionable(verb, target, purpose, options, action) {
  return enqueue(() =>
    attempt(verb, target, purpose, options, (frame, tries) =>
      ifActionable(frame, purpose, tries, async (ready) => {
        await describeStep(frame, purpose);
        return action(ready);
      }),
    ),
  );
}

/**
 * Calls `action` if the element that is stored as a frame's target can take it now.
 * @type {(frame: Frame, purpose: Purpose, tries: number, action: (target: ReadyTarget) => Promise<AttemptFailure>) => Promise<AttemptFailure>}
 */
export async function ifActionable(frame, purpose, tries, action) {
  /** @type {Actionability} */
  const check = await evaluateIn({ frame }, checkActionability, purpose, tries);
  const inner = /** @type {Point} */ (check.point);
  for (let depth = frame.length - 1; depth >= 0 && check.point && !check.obstacle; depth -= 1) {
    Object.assign(
      check,
      await evaluateIn({ frame: frame.slice(0, depth) }, mapToParentFrame, frame[depth], check.point),
    );
  }
  if (check.obstacle) return check;
  noteInput();
  await watchRequests(effects.writes);
  return { name: check.name, ...(await action({ ...check, point: /** @type {Point} */ (check.point), frame, inner })) };
}

/**
 * Runs a script that changes the page, or follows one that has. It is never retried: if a dialog opens or the page
 * navigates, the action has had its effect, and this returns undefined.
 * @param {Frame} frame
 * @param {Function} step
 * @param {...unknown} args
 */
export function act(frame, step, ...args) {
  return evaluateIn({ frame, yields: true }, step, ...args).catch((error) => {
    if (!error.lost) throw error;
  });
}
