// What every action shares: it waits its turn, tries until its target can take it, and tells what stood in the way.

import { now } from "../clock.js";
import { effects } from "../effects.js";
import { TapError } from "../error.js";
import * as aiming from "../page/actionability.js";
import * as targets from "../page/targets.js";
import { locate } from "./frames.js";
import { watchRequests } from "./idle.js";
import { evaluateIn, noteInput, sleep, timeoutOf } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { Aim, Point } from "../page/actionability.js" */
/** @import { Purpose } from "../page/targets.js" */
/** @import { Frame } from "./frames.js" */
/** @typedef {{obstacle?: string, absent?: boolean, name?: string} | undefined} Setback */
/** @typedef {{frame: Frame, name: string, point: Point, inner: Point}} Aimed */

const TIMEOUT = 5000;
const WAITS = [0, 20, 50, 100];

const aim = bundle(aiming.aim, targets, aiming);
const leaveFrame = bundle(aiming.leaveFrame, targets, aiming);

/** @type {Promise<unknown> | undefined} QuickJS cannot keep a promise in its snapshot. */
let last;

/**
 * A page has one pointer and one focus, so actions that are started together run in order.
 * @template T
 * @param {() => Promise<T>} action
 */
export function inTurn(action) {
  const result = Promise.resolve(last).then(action);
  last = result.catch(() => {});
  return result;
}

/**
 * Finds the target and calls `act`, until that meets no obstacle or the time is up.
 * @param {string} verb
 * @param {unknown} target
 * @param {Purpose} purpose
 * @param {{timeout?: number} | number | undefined} options
 * @param {(frame: Frame, tries: number) => Promise<Setback>} act
 */
export async function attempt(verb, target, purpose, options, act) {
  if (typeof target !== "string" || !target.trim()) {
    throw new TapError("script", `${verb} needs a target`, "Give a CSS selector, or text that the page shows.");
  }
  const timeout = timeoutOf(options, TIMEOUT);
  const quoted = JSON.stringify(target);
  /** @type {string[]} */
  const steps = [];
  // The time runs from the page's first answer: the browser's start is not the target's fault.
  let deadline;
  let isPatient = false;
  for (let tries = 0; ; tries += 1) {
    const { frame, hint, silent } = await locate(target, purpose, isPatient);
    deadline ??= now() + timeout;
    /** @type {Setback} */
    const setback = frame
      ? await act(frame, tries).catch((error) => (error.lost ? { obstacle: "left the page" } : Promise.reject(error)))
      : { absent: true, name: "nothing on the page", obstacle: `matches ${quoted}` };
    if (!setback?.obstacle) return;
    const step = `${setback.name ?? "it"} ${setback.obstacle}`;
    if (!steps.includes(step)) steps.push(step);
    if (now() >= deadline) {
      if (!frame && silent && !isPatient) {
        isPatient = true;
        continue;
      }
      const error = setback.absent
        ? new TapError("not_found", `cannot ${verb}: ${step}`, hint)
        : new TapError("not_actionable", `cannot ${verb} ${quoted}: ${step}`, adviceOn(step));
      throw Object.assign(error, {
        steps: [`looked for ${quoted}`, ...steps.slice(-8), `gave up after ${timeout} ms`],
      });
    }
    await sleep(WAITS[Math.min(tries, WAITS.length - 1)]);
  }
}

/** @param {string} step */
function adviceOn(step) {
  if (step.includes(" is covered by ")) return "Close what covers it first.";
  return "If it only needs more time, give {timeout} as the last argument.";
}

/**
 * As `attempt`, for an action whose target must be visible, still, enabled and uncovered.
 * @param {string} verb
 * @param {unknown} target
 * @param {Purpose} purpose
 * @param {{timeout?: number} | number | undefined} options
 * @param {(aimed: Aimed) => Promise<Setback>} act
 */
export function attemptAimed(verb, target, purpose, options, act) {
  return inTurn(() =>
    attempt(verb, target, purpose, options, async (frame, tries) => {
      /** @type {Aim} */
      const aimed = await evaluateIn({ frame }, aim, purpose, tries);
      const inner = /** @type {Point} */ (aimed.point);
      for (let depth = frame.length - 1; depth >= 0 && aimed.point && !aimed.obstacle; depth -= 1) {
        Object.assign(aimed, await evaluateIn({ frame: frame.slice(0, depth) }, leaveFrame, frame[depth], aimed.point));
      }
      if (aimed.obstacle) return aimed;
      noteInput();
      await watchRequests(effects.writes);
      return {
        name: aimed.name,
        ...(await act({ ...aimed, point: /** @type {Point} */ (aimed.point), frame, inner })),
      };
    }),
  );
}

/**
 * A step that changes the page, or follows one that has. It is never done twice: if a dialog opens or the page
 * navigates, the action has had its effect, and this gives undefined.
 * @param {Frame} frame
 * @param {Function} step
 * @param {...unknown} args
 */
export function act(frame, step, ...args) {
  return evaluateIn({ frame, yields: true }, step, ...args).catch((error) => {
    if (!error.lost) throw error;
  });
}
