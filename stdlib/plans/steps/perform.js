// `page.perform`: takes a plan's steps, and tells whether the site took the write that they send.
import { now } from "../../clock.js";
import { effects } from "../../effects.js";
import { ops } from "../../ops.js";
import { refuseGuest } from "../guests.js";
import { planRun } from "../run-state.js";
import { pageFailure, Site } from "../site.js";
import { checkStepsPlan } from "../validate.js";
import { changeBetween, objections } from "./answers.js";
import { look, Outcome, refusal } from "./outcome.js";
import { heldBack, stopBefore } from "./rehearsal.js";
import { stepsOf, takeAll } from "./take.js";

/** @import { Look, StepsPlan } from "../../steps.js" */

/**
 * Gives a better reason for a step's failure, where there is one. A button is often disabled, or a field missing,
 * because the page objects to an earlier value.
 * @type {(error: any, first: Look | undefined, values: unknown[]) => Promise<never>}
 */
async function explain(error, first, values) {
  if (!["drift", "not_found", "not_actionable"].includes(error.code)) throw error;
  await refuseGuest();
  const seen = first && (await look());
  const words = seen ? objections(changeBetween(first, seen), values) : [];
  if (words.length && error.code === "not_actionable") throw refusal(words);
  const held = effects.isDryRun ? await heldBack(values) : [];
  error.steps.push(...held.map((request) => `the dry run held back ${request}, which the page may need`));
  error.steps.push(...words.map((text) => `the page says ${JSON.stringify(text)}`));
  throw error;
}

/**
 * @param {StepsPlan} plan
 * @param {import("../../tap.js").Args} [args]
 */
export async function perform(plan, args = {}) {
  checkStepsPlan(plan);
  const site = new Site({ ...plan, columns: {} }, args);
  const steps = stepsOf(plan.steps, site.args);
  const values = [...steps.flatMap(({ value }) => value), ...Object.values(site.args)];
  const last = steps.findLast((step) => step.plan.sends);
  if (last) planRun.outcome.plan ??= { kind: "write", ...plan };
  const isRehearsal = effects.isDryRun && ops.op_begin_rehearsal();
  if (site.url !== undefined && (await site.load(site.url)) === 404) throw await pageFailure(site.url, 404);
  if (effects.isDryRun && !isRehearsal) return ops.op_stop_before(String(steps[0]));
  let row = {
    done: !isRehearsal,
    url: /** @type {string | null} */ (null),
    message: /** @type {string | null} */ (null),
  };
  if (!last) return takeAll(steps).then(() => row);

  /** @type {Look | undefined} */
  let first;
  for (const [index, step] of steps.entries()) {
    try {
      await step.find();
      if (index === 0) await refuseGuest();
      first ??= await look();
      if (!step.plan.sends) await step.take();
      else if (isRehearsal) return await stopBefore(step, steps.slice(0, index), values);
      else {
        const context = {
          before: await look(),
          began: now(),
          success: step === last ? plan.success : undefined,
          args: site.args,
          values,
        };
        await step.take();
        row = await new Outcome(step, context).decide();
      }
    } catch (error) {
      await explain(error, first, values);
    }
  }
  return row;
}
