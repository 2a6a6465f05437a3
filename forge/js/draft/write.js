// Writes a whole tap around an entry point: its fields, and the helpers that the entry point calls.
import { truncate } from "../common.js";
import { secretsOf } from "../credentials.js";
import { addressCode, argumentCode, navigationCode } from "./address.js";
import { around, block, constant, flat, literal, object, print, property, quote } from "./code.js";
import * as helpers from "./helpers.js";

/** @import { Credentials } from "../credentials.js" */
/** @import { Code, Column, EntryPoint } from "../types.js" */
/** @typedef {{site: string, name: string, description: string}} Identity */

/** The helpers in the order that a draft defines them. A module namespace lists its exports alphabetically instead. */
const HELPERS = /** @type {const} */ ([
  ...["drift", "unseen", "text", "spaced", "words", "ownText", "part", "texts", "saying", "attribute", "absolute"],
  ...["link", "number", "commaNumber", "beside", "grid", "tags", "plain", "scaled"],
  ...["withLogin", "openWithLogin", "withoutLogins"],
]);
const STRINGS = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;

/**
 * The definitions of the helpers that some statements use, each after those that it uses itself.
 * @param {Code[]} body
 */
function definitionsFor(body) {
  let used = body.map(flat).join("\n").replace(STRINGS, "");
  /** @type {Code[]} */
  const definitions = [];
  for (const name of HELPERS.toReversed()) {
    if (!new RegExp(`(?<![\\w.$])${name}\\(|\\(${name}\\)`).test(used)) continue;
    const helper = new Map(Object.entries(helpers)).get(name);
    const source = typeof helper === "string" ? quote(helper) : String(helper).replace(/^ *\/\*\*.*\*\/\n/gm, "");
    definitions.unshift(constant(name, source));
    used += source;
  }
  return definitions;
}

/** Some statements, after the helpers that they use. @param {Code[]} body */
function withHelpers(body) {
  const definitions = definitionsFor(body);
  return [...definitions, ...(definitions.length ? [""] : []), ...body];
}

/**
 * The statements of a `run` that sends a user and password. An `extract` becomes one too, since it can open its page
 * only once. Links may repeat the login, so it is taken out of the rows.
 * @type {(entry: EntryPoint, credentials: Credentials) => Code[]}
 */
function bodyWithLogin({ kind, urls, body }, credentials) {
  if (kind === "run") {
    return withHelpers([block("const read = async () => {", body, "};"), "return withoutLogins(await read());"]);
  }
  const open = [navigationCode(urls[0], credentials), "await page.waitForNetwork();"];
  const read = "return withoutLogins(await page.eval(read));";
  return [
    ...definitionsFor([...open, read]),
    block("const read = () => {", withHelpers(body), "};"),
    "",
    ...open,
    read,
  ];
}

/**
 * Returns the source text of a draft.
 * @param {Identity} identity
 * @param {EntryPoint} entry
 * @param {Column[]} columns
 * @param {Credentials} credentials
 */
export function write({ site, name, description }, entry, columns, credentials) {
  const isExtract = entry.kind === "extract" && !credentials.login;
  const body = credentials.login ? bodyWithLogin(entry, credentials) : withHelpers(entry.body);
  const url = isExtract ? addressCode(entry.urls[0], credentials) : "";
  const code = [url, ...body.map(flat)].join("\n");
  const used = secretsOf(credentials).filter((secret) =>
    [...",) "].some((end) => code.includes(argumentCode(secret) + end)),
  );
  const args = used.map((secret) => property(secret.argument, '{ type: "secret", required: true }'));
  const head = isExtract ? "extract() {" : `async run(page${args.length ? ", args" : ""}) {`;
  const fields = [
    ...Object.entries({ site, name, description, intent: "read" }).map(([key, value]) => property(key, quote(value))),
    ...(isExtract ? [around(args.length ? "url: (args) => " : "url: ", url)] : []),
    property("hosts", literal([...new Set(entry.urls.map((address) => new URL(address).host))])),
    ...(args.length ? [property("args", object(args))] : []),
    property("columns", literal(columns.map((column) => column.name))),
  ];
  const members = [...fields.map((field) => around("", field, ",")), "", block(head, body, "},")];
  return `${print(block("export default {", members, "};"))}\n`;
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
