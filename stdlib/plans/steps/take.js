// Takes one step of a plan.
import { now } from "../../clock.js";
import { TapError } from "../../error.js";
import { click, hover, pressKey, scroll } from "../../operations/actions.js";
import { enqueue } from "../../operations/attempt.js";
import { locate } from "../../operations/frames.js";
import { callsAreIdle, waitForNetwork } from "../../operations/idle.js";
import { evaluateIn, keyboard, PAGE_STATE, sleep } from "../../operations/primitives.js";
import { dialog } from "../../operations/reading.js";
import { select } from "../../operations/select.js";
import { fill, type } from "../../operations/typing.js";
import { upload } from "../../operations/upload.js";
import { switchWindow } from "../../operations/window.js";
import { ops } from "../../ops.js";
import { planRun } from "../run-state.js";
import { argumentsIn, fillText } from "../template.js";

/** @import { Purpose } from "../../page/targets.js" */
/** @import { PlanStep } from "../../steps.js" */
/** @import { Args } from "../../tap.js" */

/** In milliseconds: a target is waited for while the page loads, at least `min` and at most `max`. */
const WAIT = { min: 4000, max: 30_000, idle: 2500, interval: 80, reserve: 1500 };
/** The idle time after which what some steps have led to is read, and the longest wait for that. */
const AFTER_STEPS = { idle: 600, timeout: 15_000 };

/** @type {Record<string, {purpose?: Purpose, act: (subject: string, value: any) => Promise<unknown>}>} */
const ACTIONS = {
  click: { purpose: "click", act: (target) => click(target) },
  hover: { purpose: "hover", act: (target) => hover(target) },
  type: { purpose: "type", act: type },
  fill: { purpose: "type", act: fill },
  select: { purpose: "select", act: select },
  upload: { purpose: "upload", act: upload },
  scroll: { act: (target) => scroll(target) },
  press: { act: (key) => pressKey(key) },
  keys: { act: (text) => enqueue(() => keyboard(text, "type")) },
  window: { act: (which) => switchWindow(which) },
};

export class Step {
  /**
   * @param {PlanStep} step
   * @param {number} index
   * @param {Args} args
   */
  constructor(step, index, args) {
    const filled = (/** @type {unknown} */ text) => fillText(String(text), args);
    this.plan = step;
    this.number = index + 1;
    this.action = Object.keys(ACTIONS).find((name) => name in step) ?? "";
    const subject = step[/** @type {"click"} */ (this.action)];
    /** Its target, its key or its text. */
    this.subject = filled(subject);
    this.isChosenByArgument = argumentsIn(subject).length > 0;
    this.value = Array.isArray(step.value) ? step.value.map(filled) : filled(step.value ?? "");
    this.answer = step.answer === undefined ? undefined : filled(step.answer);
    this.purpose = ACTIONS[this.action].purpose;
  }

  toString() {
    return this.action === "keys" ? "keys" : `${this.action} ${this.subject}`.trim();
  }

  /** Whether its target is on the page now. */
  async isPresent() {
    return (await locate(this.subject, this.purpose ?? "see")).frame !== undefined;
  }

  /** Waits for its target, and returns the frame that holds it. */
  async find() {
    const began = now();
    const end = Math.min(began + WAIT.max, planRun.deadline - WAIT.reserve);
    while (this.purpose) {
      const { frame } = await locate(this.subject, this.purpose);
      if (frame) return frame;
      if (now() > end || (now() - began > WAIT.min && (await callsAreIdle(WAIT.idle, 1)))) throw await this.#absence();
      await sleep(WAIT.interval);
    }
    return [];
  }

  async #absence() {
    const [wall, message] = [await ops.op_wall(), `step ${this.number} cannot ${this}: nothing on the page matches`];
    if (wall) return TapError.from(wall);
    return this.isChosenByArgument
      ? new TapError("not_found", message, "Check the arguments.")
      : new TapError("drift", message);
  }

  async take() {
    const frame = await this.find();
    const { checked, dialog: answer } = this.plan;
    if (checked !== undefined && (await evaluateIn({ frame }, `${PAGE_STATE}.target.checked`)) === checked) return;
    if (answer) await dialog(answer === "accept", this.answer);
    await ACTIONS[this.action].act(this.subject, this.value);
  }
}

/** @type {(steps: PlanStep[], args: Args) => Step[]} */
export const stepsOf = (steps, args) => steps.map((step, index) => new Step(step, index, args));

/** Takes steps that only lead to something, and waits for it to load. @param {Step[]} steps */
export async function takeAll(steps) {
  for (const step of steps) await step.take();
  await waitForNetwork(AFTER_STEPS.timeout, AFTER_STEPS.idle);
}
