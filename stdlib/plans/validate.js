// Refuses a plan with a misspelt field, which would otherwise be ignored and give other rows than were meant.
import { TapError } from "../error.js";
import { isRecord } from "./paths.js";

const SOURCE = "url login steps signedIn request call state linked deep names columns";
const ACTIONS = "click hover type fill select upload scroll press keys window";
const FIELDS = {
  perform: "url login steps success",
  step: `${ACTIONS} value checked dialog answer sends`,
  success: "message url shows closes despite",
  list: `${SOURCE} items table xml where guards key total next paging scrolls`,
  record: `${SOURCE} item`,
  rule: "at saying attribute link own all struck beside nth header cell label within linked path scale scaleBy between line part after before match as decimal unit gone",
  request: "url method headers body form auth",
};
const TYPES = ["number", "price", "boolean", "text", "url", "plain"];

/** @type {(value: unknown, kind: keyof typeof FIELDS, where: string) => void} */
function checkFields(value, kind, where) {
  const known = FIELDS[kind].split(" ");
  const unknown = Object.keys(isRecord(value) ? value : {}).find((name) => !known.includes(name));
  if (unknown) throw new TapError("script", `${where} has no field \`${unknown}\``, `It takes ${known.join(", ")}.`);
}

/** @param {unknown} steps */
function checkSteps(steps) {
  if (!Array.isArray(steps) || steps.length === 0)
    throw new TapError("script", "a plan's `steps` are an array of one or more", "docs/writes.md describes them.");
  for (const [index, step] of steps.entries()) {
    checkFields(step, "step", `step ${index + 1}`);
    if (ACTIONS.split(" ").filter((name) => typeof step?.[name] === "string").length !== 1)
      throw new TapError(
        "script",
        `step ${index + 1} does not name one action`,
        `It takes one of ${ACTIONS.replaceAll(" ", ", ")}.`,
      );
  }
}

/** @param {any} plan */
export function checkStepsPlan(plan) {
  checkFields(plan, "perform", "a plan of steps");
  checkSteps(plan?.steps);
  checkFields(plan.success, "success", "a plan's success");
}

/** @type {(plan: any, kind: "list" | "record") => void} */
export function checkPlan(plan, kind) {
  if (!isRecord(plan?.columns))
    throw new TapError("script", `page.${kind} takes a plan with \`columns\``, "docs/plans.md describes it.");
  checkFields(plan, kind, `a ${kind}'s plan`);
  if (plan.steps !== undefined) checkSteps(plan.steps);
  checkFields(plan.request, "request", "a plan's request");
  for (const [name, rule] of Object.entries(plan.columns)) {
    if (typeof rule !== "string" && !(rule && typeof rule === "object")) {
      throw new TapError(
        "script",
        `the column \`${name}\` is neither a selector, a path nor a rule`,
        "To compute a column, map the rows.",
      );
    }
    checkFields(rule, "rule", `the column \`${name}\``);
    if (rule.as !== undefined && !TYPES.includes(rule.as))
      throw new TapError(
        "script",
        `the column \`${name}\` cannot be read as ${rule.as}`,
        `\`as\` takes ${TYPES.join(", ")}.`,
      );
  }
}
