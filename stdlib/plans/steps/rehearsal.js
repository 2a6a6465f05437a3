// The dry run of a plan's steps: it takes those before the write, while the browser holds back what could write.
import { TapError } from "../../error.js";
import { attempt, ifActionable } from "../../operations/attempt.js";
import { evaluateIn } from "../../operations/primitives.js";
import { bundle } from "../../operations/serialize.js";
import { ops } from "../../ops.js";
import { formToSend } from "../../page/form-to-send.js";
import { isUsersWrite, nameOfRequest } from "./answers.js";
import { FOR_STEPS } from "./in-page.js";

/** @import { Step } from "./take.js" */

const readForm = bundle(formToSend, ...FOR_STEPS);

/** The writes that the page has tried, and that were held back. @param {unknown[]} values */
export async function heldBack(values) {
  const held = (await ops.op_submissions())?.filter((it) => it.isHeld && isUsersWrite(it, values));
  return [...new Set(held?.map(nameOfRequest))];
}

/**
 * Checks that the step which sends the write could be taken, and ends the run with what it would send.
 * @type {(step: Step, taken: Step[], values: unknown[]) => Promise<never>}
 */
export async function stopBefore(step, taken, values) {
  const [frame, { purpose }] = [await step.find(), step];
  if (purpose) {
    await attempt(step.action, step.subject, purpose, undefined, (own, tries) =>
      ifActionable(own, purpose, tries, async () => undefined),
    );
  }
  const { fields, invalid } = await evaluateIn({ frame }, readForm, Boolean(purpose));
  if (invalid) throw new TapError("refused", `the form would not be sent: ${invalid}`);
  const entered = [...taken, step].filter(({ plan }) => plan.value !== undefined || plan.checked !== undefined);
  const details = {
    filled: Object.fromEntries(
      entered.map(({ subject, value, plan }) => [subject.replace(/^label=/, ""), plan.checked ?? value]),
    ),
    would_send: step.plan.sends,
    form: fields ?? null,
    held_back: await heldBack(values),
  };
  return ops.op_stop_before(String(step), JSON.stringify(details));
}
