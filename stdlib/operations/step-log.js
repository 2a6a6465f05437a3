// Adds each command of `tap page` to the steps that its session keeps. What a tap does is not kept.
import { now } from "../clock.js";
import { ops } from "../ops.js";
import * as lasting from "../page/lasting.js";
import { FOR_STEPS } from "../plans/steps/in-page.js";
import { evaluateIn, overrides } from "./primitives.js";
import { bundle } from "./serialize.js";

/** @import { TakenStep } from "../steps.js" */

const [describeTarget, describePoint, beginStep] = [
  lasting.describeTarget,
  lasting.describePoint,
  lasting.beginStep,
].map((step) => bundle(step, ...FOR_STEPS));
const MODIFIER_NAMES = ["Alt", "Control", "Meta", "Shift"];

/** @type {(key: string, modifiers?: number) => string} */
const chord = (key, modifiers = 0) => [...MODIFIER_NAMES.filter((_, bit) => modifiers & (1 << bit)), key].join("+");

/**
 * The step that each method makes of its arguments. A script is not kept, since it may hold a password.
 * @type {Record<string, (...args: any[]) => Partial<TakenStep> | undefined>}
 */
const STEPS = {
  click: (target) => ({ target }),
  hover: (target) => ({ target }),
  scroll: (target) => ({ target }),
  type: (target, value) => ({ target, value: String(value) }),
  fill: (target, value) => ({ target, value: String(value) }),
  select: (target, value) => ({ target, value }),
  upload: (target, value) => ({ target, value }),
  window: (value = "") => ({ value }),
  dialog: (accept = true, text = undefined) => ({ value: accept ? "accept" : "dismiss", text }),
  pressKey: (key, modifiers) => ({ action: "press", value: chord(key, modifiers) }),
  keyboard: (key, action, modifiers) =>
    ({
      press: { action: "press", value: chord(key, modifiers) },
      type: { action: "keys", value: key },
      insertText: { action: "keys", value: key },
    })[String(action)] ?? { action: "eval" },
  pointer: (_x, _y, action) => (action === "move" ? undefined : { action: action === "click" ? "click" : "eval" }),
  eval: () => ({}),
  fetch: (_url, options) => (/^(get|head)$/i.test(options?.method ?? "GET") ? undefined : { action: "eval" }),
};

let isPageCommand = false;
/** The step that is being taken. @type {TakenStep | undefined} */
let current;

export function keepSteps() {
  isPageCommand = true;
}

/** Notes how the page looks, just before the step acts. Returns undefined if a dialog is open. @param {TakenStep} step */
async function noteBeginning(step) {
  const seen = await evaluateIn({ yields: true }, beginStep).catch(() => ({}));
  Object.assign(step, { before: seen?.before, began: now() });
  return seen;
}

/**
 * Gives the current step a lasting target, for the element that an action is about to act on.
 * @type {(frame: number[], purpose: import("../page/targets.js").Purpose) => Promise<void>}
 */
export async function describeStep(frame, purpose) {
  if (!current) return;
  Object.assign(current, await evaluateIn({ frame }, describeTarget, purpose, current.target));
  await noteBeginning(current);
}

/**
 * Calls a method of `page`, and keeps it as a step if it succeeds.
 * @type {(name: string, args: any[], call: () => Promise<unknown>) => Promise<unknown>}
 */
export async function asStep(name, args, call) {
  const fields = isPageCommand && overrides("steps") && STEPS[name]?.(...args);
  if (!fields) return call();
  /** @type {TakenStep} */
  const step = { action: name, began: now(), ...fields };
  if (name === "pointer" && step.action === "click")
    Object.assign(step, await evaluateIn({}, describePoint, { x: args[0], y: args[1] }));
  if (fields.target === undefined && step.action !== "eval") {
    const seen = await noteBeginning(step);
    const isText = step.action === "keys" || (step.action === "press" && /^(Shift\+)?.$/u.test(String(step.value)));
    if (isText && seen?.hasSecretFocus !== false) Object.assign(step, { action: "keys", isSecret: true });
    if (name === "dialog") step.wasOpen = seen === undefined;
  }
  current = step;
  const result = await call().finally(() => {
    current = undefined;
  });
  await ops.op_add_step(JSON.stringify({ ...step, value: step.isSecret ? undefined : step.value }));
  return result;
}
