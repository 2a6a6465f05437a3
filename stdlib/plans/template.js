// Puts a run's arguments into a plan. A value is always escaped for its place, so it stays one value.
//
// `{{q}}` is the argument `q`. A filter says more of its place: `{{q|path}}` keeps its slashes, `{{n|number}}` must be a
// number, and `{{q|json}}` and `{{q|quoted}}` stand between double and single quotes, as in the site's query language.
import { TapError } from "../error.js";
import { isRecord } from "./paths.js";

/** @import { Args } from "../tap.js" */

const PLACEHOLDER = /\{\{([\p{L}\p{N}_-]+)(?:\|(path|number|json|quoted))?\}\}/gu;

/** The names of the arguments that some part of a plan uses. @param {unknown} template */
export const argumentsIn = (template) => [
  ...new Set([...(JSON.stringify(template) ?? "").matchAll(PLACEHOLDER)].map(([, name]) => name)),
];

/** @type {(args: Args, name: string) => any} */
function required(args, name) {
  const value = args[name];
  if (value === undefined || value === null)
    throw new TapError("usage", `--${name} is required`, `Add --${name} VALUE.`);
  return value;
}

/** @type {(args: Args, name: string, filter?: string) => string} */
function textOf(args, name, filter) {
  const text = String(required(args, name));
  if (filter === "json") return JSON.stringify(text).slice(1, -1);
  if (filter === "quoted") return text.replace(/['\\]/g, "\\$&");
  if (filter !== "number" || /^-?\d{1,15}(\.\d+)?$/.test(text)) return text;
  throw new TapError("usage", `--${name} cannot be ${JSON.stringify(text)}`, "It takes a number.");
}

/** @param {unknown} value */
const encode = (value) => encodeURIComponent(String(value).toWellFormed());

/** @type {(template: string, args: Args) => string} */
export function fillAddress(template, args) {
  // An array repeats its parameter.
  const repeated = template.replace(/(?<=[?&])([^=&?#]+)=\{\{([^{}|]+)\}\}(?=[&#]|$)/g, (whole, parameter, name) =>
    Array.isArray(args[name]) ? args[name].map((value) => `${parameter}=${encode(value)}`).join("&") : whole,
  );
  return repeated.replace(PLACEHOLDER, (_, name, filter, offset) => {
    const value = textOf(args, name, filter);
    const parts = filter === "path" ? value.split("/") : [value];
    // An address resolves "." and ".." however they are escaped, and an empty segment names another page.
    if (!repeated.slice(0, offset).includes("?") && parts.some((part) => /^\.{0,2}$/.test(part)))
      throw new TapError("usage", `--${name} cannot be ${JSON.stringify(value)}`, "It is a part of the page's path.");
    return parts.map(encode).join("/");
  });
}

/** Fills in a step's text. `{{}}` stands for nothing, and keeps a text's own braces apart. @type {(template: string, args: Args) => string} */
export const fillText = (template, args) =>
  template
    .split("{{}}")
    .map((part) => part.replace(PLACEHOLDER, (_, name, kind) => textOf(args, name, kind)))
    .join("");

/** The template that `fillText` makes this very text of. @param {string} text */
export const literalText = (text) => text.replace(/\{(?=\{)/g, "{{{}}");

/** @type {(template: any, args: Args) => any} */
export function fillData(template, args) {
  if (Array.isArray(template)) return template.map((item) => fillData(item, args));
  if (isRecord(template))
    return Object.fromEntries(Object.entries(template).map(([name, child]) => [name, fillData(child, args)]));
  if (typeof template !== "string") return template;
  const [whole, only, filter] = [...template.matchAll(PLACEHOLDER)][0] ?? [];
  if (whole === template && filter === "number") return Number(textOf(args, only, filter));
  if (whole === template && !filter) return required(args, only);
  return template.replace(PLACEHOLDER, (_, name, kind) => textOf(args, name, kind));
}

/**
 * The arguments that would make a template give this address, or undefined if none would. The address may have more
 * parameters than the template.
 * @type {(template: string, address: string) => Args | undefined}
 */
export function argumentsOf(template, address) {
  /** @type {Args} */
  const found = {};
  /** @type {(pattern: string, text: string) => boolean} */
  const matches = (pattern, text) => {
    const holes = [...pattern.matchAll(PLACEHOLDER)];
    const source = pattern.split(PLACEHOLDER).map((piece, at) => {
      if (at % 3 === 0) return piece.replace(/[^\w\s]/g, (mark) => (mark < "\x80" ? `\\${mark}` : mark));
      return at % 3 === 1 ? "" : piece === "path" ? "([^?#]+?)" : "([^/?#]+?)";
    });
    const values = new RegExp(`^${source.join("").replace(/\\\/$/, "")}/?$`).exec(text);
    for (const [at, [, name]] of values ? holes.entries() : []) found[name] = decode(values?.[at + 1] ?? "");
    return values !== null;
  };
  const partsOf = (/** @type {string} */ text) => {
    const [, path, query = "", route = "", routeQuery = ""] =
      /^([^?#]*)(?:\?([^#]*))?(?:#([!/][^?]*)\??(.*)|#.*)?$/s.exec(text) ?? [];
    return { path, route, query: new URLSearchParams(`${query}&${routeQuery}`) };
  };
  const [wanted, given] = [partsOf(template), partsOf(address)];
  const isMatch = matches(wanted.path, given.path) && matches(wanted.route, given.route);
  for (const [name, value] of wanted.query) if (given.query.has(name)) matches(value, encode(given.query.get(name)));
  return isMatch ? found : undefined;
}

/**
 * Decodes percent escapes. Unlike `decodeURIComponent`, it leaves a malformed one as it is.
 * @param {string} text
 */
export const decode = (text) => new URLSearchParams(`_=${text.replace(/[+&]/g, encodeURIComponent)}`).get("_") ?? text;

/** Puts `user:password` in an address. @type {(address: string, login: string) => string} */
export function withLogin(address, login) {
  const [username, password = ""] = login.split(/:(.*)/s).map(encodeURIComponent);
  return Object.assign(new URL(address), { username, password }).href;
}

/**
 * Removes the `user:password@` from every URL in some data.
 * @type {<T>(data: T) => T}
 */
export const withoutLogins = (data) => JSON.parse(JSON.stringify(data).replace(/(?<=:\/\/)[^\s"/?#]+@/g, ""));
