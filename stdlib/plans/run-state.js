// What plans know of the current run, and what they report back to the host.

/** @import { Args, Tap } from "../tap.js" */
/** @import { Input } from "../host.js" */
import { now } from "../clock.js";

/**
 * @typedef {object} PlanOutcome `ScriptOutput` in `runtime/engine/src/lib.rs` explains each field.
 * @property {object} [plan]
 * @property {boolean} [more]
 * @property {string} [notice]
 * @property {number} [firstPage]
 * @property {string[]} [optional]
 * @property {boolean} [changedLate]
 */

export const planRun = {
  /** The arguments that the tap was forged with: its defaults, and its first example. @type {Args} */
  usual: {},
  /** The names of the arguments that the user gave. @type {string[]} */
  given: [],
  /** @type {string[]} */
  secrets: [],
  /** The tap's `health.non_empty`. @type {string[]} */
  nonEmpty: [],
  /** When the run's time is up. */
  deadline: Infinity,
  awaitsLateChanges: false,
  /** @type {Input["logins"]} */
  logins: null,
  /** @type {PlanOutcome} */
  outcome: {},
};

/** @type {(tap: Tap, input: Input) => void} */
export function beginPlanRun({ args = {}, examples, health }, { given, timeLeft, awaitsLateChanges, logins }) {
  const specs = Array.isArray(args) ? args : Object.entries(args ?? {}).map(([name, spec]) => ({ ...spec, name }));
  const defaults = Object.fromEntries(
    specs.filter((spec) => spec.default !== undefined).map((spec) => [spec.name, spec.default]),
  );
  const secrets = specs.filter((spec) => spec.type === "secret").map((spec) => spec.name);
  const deadline = now() + (timeLeft ?? Infinity);
  Object.assign(planRun, {
    usual: { ...examples?.[0], ...defaults },
    given,
    secrets,
    nonEmpty: health?.non_empty ?? [],
    deadline,
    awaitsLateChanges,
    logins,
    outcome: {},
  });
}
