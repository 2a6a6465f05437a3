// Refuses a plan with a misspelt field, which would otherwise be ignored and give other rows than were meant.
import { TapError } from "../error.js";
import { isRecord } from "./paths.js";

const SOURCE = "url login request call state linked deep names columns";
const FIELDS = {
  list: `${SOURCE} items table xml where key total next paging scrolls`,
  record: `${SOURCE} item`,
  rule: "at saying attribute link own all struck beside nth header cell label within linked path scale scaleBy between line part after before match as decimal unit",
  request: "url method headers body form auth",
};
const TYPES = ["number", "price", "boolean", "text", "url", "plain"];

/** @type {(value: unknown, kind: keyof typeof FIELDS, where: string) => void} */
function checkFields(value, kind, where) {
  const known = FIELDS[kind].split(" ");
  const unknown = Object.keys(isRecord(value) ? value : {}).find((name) => !known.includes(name));
  if (unknown) throw new TapError("script", `${where} has no field \`${unknown}\``, `It takes ${known.join(", ")}.`);
}

/** @type {(plan: any, kind: "list" | "record") => void} */
export function checkPlan(plan, kind) {
  if (!isRecord(plan?.columns))
    throw new TapError("script", `page.${kind} takes a plan with \`columns\``, "docs/plans.md describes it.");
  checkFields(plan, kind, `a ${kind}'s plan`);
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
