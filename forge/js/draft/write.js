// Writes a plan as a tap.
import { argumentsIn } from "../../../stdlib/plans/template.js";
import { truncate } from "../common.js";
import { literalFields } from "./code.js";

/** @import { ListPlan, RecordPlan } from "../../../stdlib/plan.js" */
/** @import { ArgSpec } from "../../../stdlib/tap.js" */
/** @import { Argument } from "../arguments.js" */
/** @typedef {{site: string, name: string, description: string}} Identity */
/**
 * @typedef {object} Blueprint
 * @property {Identity} identity
 * @property {ListPlan | RecordPlan} plan
 * @property {boolean} isRecord
 * @property {Argument[]} args
 * @property {number} pages
 * @property {string[]} urls
 */

/** @type {(argument: Argument) => ArgSpec} */
function specOf({ value, isSecret }) {
  if (isSecret) return { type: "secret", required: true };
  return Array.isArray(value) ? { type: "array", default: value } : { default: value };
}

/**
 * Returns the source text of a draft.
 * @param {Blueprint} blueprint
 */
export function write({ identity, plan, isRecord, args, pages, urls }) {
  const used = argumentsIn([plan.url, plan.login, plan.steps, plan.request]);
  const own = args.filter(({ name }) => used.includes(name)).map((argument) => [argument.name, specOf(argument)]);
  const standard = isRecord
    ? { url: { positional: true, description: "The address of a record" } }
    : {
        pages: { type: "int", min: 1, default: pages, description: "The most pages to read" },
        all: { type: "boolean", description: "Read every page" },
      };
  const fields = {
    ...identity,
    intent: "read",
    hosts: [...new Set(urls.map((address) => new URL(address).host))],
    needs: plan.steps && ["pointer"],
    args: { ...Object.fromEntries(own), ...standard },
    columns: Object.keys(plan.columns),
  };
  return moduleOf(fields, plan, isRecord ? "record" : "list");
}

/** @type {(fields: object, plan: object, method: string) => string} */
const moduleOf = (fields, plan, method) => `export default {
${literalFields(fields, "  ", ["args"])}
  async run(page, args) {
    const plan = {
${literalFields(plan, "      ", ["columns", "request", "steps"])}    };
    return page.${method}(plan, args);
  },
};
`;

/**
 * Returns the source text of a tap that writes. Its arguments have no defaults, so that a flag that was forgotten does not
 * make the first record again.
 * @param {{site: string, name: string, plan: import("../../../stdlib/steps.js").StepsPlan, args: Argument[], added: Record<string, ArgSpec>, urls: string[]}} blueprint
 */
export function writeSteps({ site, name, plan, args, added, urls }) {
  const specs = args.map((argument) => [argument.name, argument.isSecret ? specOf(argument) : { required: true }]);
  const example = args.filter(({ isSecret }) => !isSecret).map((argument) => [argument.name, argument.value]);
  const addresses = urls.map((url) => new URL(url)).filter(({ host }) => host);
  const declared = { ...Object.fromEntries(specs), ...added };
  const fields = {
    site,
    name,
    description: `Send ${plan.steps.findLast(({ sends }) => sends)?.sends?.replace(/^GET$/, "a change")} to ${addresses[0].host}`,
    intent: "write",
    hosts: [...new Set(addresses.map(({ host }) => host))],
    needs: ["pointer"],
    args: Object.keys(declared).length ? declared : undefined,
    examples: example.length ? [Object.fromEntries(example)] : undefined,
    columns: ["done", "url", "message"],
    schema: { done: "boolean", url: "string|null", message: "string|null" },
  };
  return moduleOf(fields, plan, "perform");
}

/**
 * Guesses a tap's site, name and description from the page's URL and title.
 * @param {string} url
 * @param {string} title
 * @returns {Identity}
 */
export function guessIdentity(url, title) {
  const { hostname, pathname } = new URL(url);
  const labels = hostname.split(".").slice(0, -1);
  if (labels.length > 1 && /^(com?|org|net|gov|ac|edu)$/.test(labels.at(-1) ?? "")) labels.pop();
  const segments = pathname
    .toLowerCase()
    .replace(/\.\w+$/, "")
    .split("/");
  const name =
    segments.findLast((segment) => /^[a-z][a-z\d_-]{1,29}$/.test(segment) && !/^(index|v\d+)$/.test(segment)) ?? "list";
  return {
    site: /^[\d.]+$/.test(hostname) ? "local" : (labels.at(-1)?.replace(/^[^a-z\d]+/, "") ?? "local"),
    name,
    description: truncate(title || `Items from ${hostname}${pathname}`, /[^ -~]{4}/.test(title) ? 48 : 80),
  };
}
