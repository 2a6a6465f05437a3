// Takes a plan's steps in a dry run, and finds a new target for each whose own has gone. The browser holds back every
// write meanwhile.
import { bundle } from "../../stdlib/operations/serialize.js";
import { FOR_STEPS } from "../../stdlib/plans/steps/in-page.js";
import { argumentsIn, literalText } from "../../stdlib/plans/template.js";
import * as successors from "./page/successors.js";
import { unsure } from "./repair/refusal.js";

/** @import { PlanStep } from "../../stdlib/steps.js" */

const findSuccessors = bundle(successors.findSuccessors, ...FOR_STEPS);
const PURPOSES = /** @type {const} */ ({
  click: "click",
  hover: "hover",
  type: "type",
  fill: "type",
  select: "select",
  upload: "upload",
});

/** @param {PlanStep} step */
const actionOf = (step) =>
  /** @type {(keyof typeof PURPOSES)[]} */ (Object.keys(PURPOSES)).find((name) => name in step);

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Find the targets of a write's steps again",
  intent: "write",
  needs: ["pointer"],
  args: {
    plan: { type: "object", required: true, description: "The tap's plan" },
    values: { type: "object", default: {}, description: "The arguments to try it with" },
    clues: { type: "array", default: [], description: "For each step, the other targets that it had" },
    probes: { type: "boolean", description: "Take every step as it is, and end with what was held back" },
  },

  async run(page, { plan, values, clues, probes }) {
    const steps = /** @type {PlanStep[]} */ (plan.steps).map((step) => ({ ...step }));
    const sending = steps.findIndex(({ sends }) => sends);
    /** @type {(step: PlanStep, opens: boolean) => Promise<unknown>} */
    const take = ({ sends, ...step }, opens) =>
      page.perform({ ...(opens && { url: plan.url, login: plan.login }), steps: [step] }, values);
    if (probes) {
      for (const [at, step] of steps.slice(0, sending + 1).entries()) await take(step, at === 0);
      return page.perform({ steps: [{ press: "Shift", sends: "GET" }] });
    }
    const targets = steps.flatMap((step) => step[actionOf(step) ?? "click"] ?? []);
    for (const [at, step] of steps.slice(0, sending + 1).entries()) {
      const action = actionOf(step);
      const target = String(action && step[action]);
      // The step that sends is only pointed at.
      const attempt = () =>
        at < sending ? take(step, at === 0) : action ? take({ hover: step[action] }, at === 0) : Promise.resolve();
      const error = await attempt().then(
        () => undefined,
        (/** @type {any} */ thrown) => thrown,
      );
      if (!error) continue;
      if (error.code !== "drift" || !action || argumentsIn(target).length) throw error;
      const others = targets.filter((other) => other !== target);
      const sends = at === sending && step.sends !== "GET";
      const found = await page.eval(findSuccessors, {
        target,
        clues: clues[at] ?? [],
        purpose: PURPOSES[action],
        others,
        sends,
      });
      if (found.length !== 1)
        throw unsure(
          `${found.length ? "several controls" : "nothing"} may stand for ${target}`,
          found.map((it) => String(it.target)),
        );
      [step[action], clues[at]] = [literalText(String(found[0].target)), found[0].others];
      await (at < sending ? take(step, false) : undefined);
    }
    return { plan: { ...plan, steps }, clues };
  },
};
