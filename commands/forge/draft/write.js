// Writes a whole tap around an entry: its fields, and the helpers that the entry calls.
import { clip } from "../common.js";
import { secretParameters } from "../secrets.js";
import { around, block, constant, flat, literal, member, object, print, property, quote } from "./code.js";
import * as helpers from "./helpers.js";

/** @import { Code, Column, Entry } from "../types.js" */
/** @typedef {{site: string, name: string, description: string}} Identity */

/** In the order that a draft has them. A module's own order is that of the alphabet. */
const HELPERS = /** @type {const} */ ([
  ...["drift", "unseen", "text", "spaced", "words", "ownText", "part", "texts", "saying", "attribute", "absolute"],
  ...["link", "number", "commaNumber", "beside", "grid", "tags", "plain"],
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

/**
 * An expression for an address. A credential in its query becomes an argument.
 * @param {string} url
 */
export function addressCode(url) {
  const address = Object.assign(new URL(url), { username: "", password: "" });
  const names = secretParameters(url);
  if (names.length === 0) return quote(address.href);
  for (const name of names) address.searchParams.delete(name);
  address.hash = "";
  const query = names.map((name) => flat(property(name, member("args", [name], true))));
  return `${quote(address.href + (address.search ? "&" : "?"))} + new URLSearchParams({ ${query.join(", ")} })`;
}

/**
 * @param {Identity} identity
 * @param {Entry} entry
 * @param {Column[]} columns
 */
export function write({ site, name, description }, { kind, urls, body }, columns) {
  const secrets = secretParameters(urls[0]);
  const args = secrets.map((it) => property(it, '{ type: "secret", required: true }'));
  const definitions = definitionsFor(body);
  const head = kind === "extract" ? "extract() {" : `async run(page${args.length ? ", args" : ""}) {`;
  const fields = [
    ...Object.entries({ site, name, description, intent: "read" }).map(([key, it]) => property(key, quote(it))),
    ...(kind === "extract" ? [around(args.length ? "url: (args) => " : "url: ", addressCode(urls[0]))] : []),
    property("hosts", literal([...new Set(urls.map((it) => new URL(it).host))])),
    ...(args.length ? [property("args", object(args))] : []),
    property("columns", literal(columns.map((it) => it.name))),
  ];
  const entry = block(head, [...definitions, ...(definitions.length ? [""] : []), ...body], "},");
  return `${print(block("export default {", [...fields.map((it) => around("", it, ",")), "", entry], "};"))}\n`;
}

/**
 * What to call a tap whose maker has not said.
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
  const name = segments.findLast((it) => /^[a-z][a-z\d_-]{1,29}$/.test(it) && !/^(index|v\d+)$/.test(it)) ?? "list";
  return {
    site: /^[\d.]+$/.test(hostname) ? "local" : (labels.at(-1)?.replace(/^[^a-z\d]+/, "") ?? "local"),
    name,
    description: clip(title || `Items from ${hostname}${pathname}`, /[^ -~]{4}/.test(title) ? 48 : 80),
  };
}
