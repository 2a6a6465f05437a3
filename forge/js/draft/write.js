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
  const used = argumentsIn([plan.url, plan.login, plan.request]);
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
    args: { ...Object.fromEntries(own), ...standard },
    columns: Object.keys(plan.columns),
  };
  return `export default {
${literalFields(fields, "  ", ["args"])}
  async run(page, args) {
    const plan = {
${literalFields(plan, "      ", ["columns", "request"])}    };
    return page.${isRecord ? "record" : "list"}(plan, args);
  },
};
`;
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
