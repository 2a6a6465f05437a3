// Decides which values of an address, and of the API call behind it, become the tap's arguments, and writes each as a
// placeholder of `stdlib/plans/template.js`.
import { leavesOf, withValueAt } from "../../stdlib/plans/paths.js";
import { decode } from "../../stdlib/plans/template.js";
import { countDistinct, failure, fold, groupsOf, snakeCase } from "./common.js";
import { userKeyIn } from "./credentials.js";
import { secretParameters } from "./secrets.js";

/** @import { PlanRequest } from "../../stdlib/plan.js" */
/** @import { Credentials } from "./credentials.js" */
/**
 * @typedef {object} Argument
 * @property {string} name
 * @property {any} value A text, or the texts of a parameter that is repeated.
 * @property {string} [parameter] Its name in the address.
 * @property {boolean} [isMarked] Whether the user asked for it, so that a draft without it is no answer.
 * @property {boolean} [isSecret]
 * @typedef {object} Part A place that holds a value: a segment of a path, a parameter, or a field of a body.
 * @property {string} name A parameter's or a field's, or for a segment, the one before it.
 * @property {string} value Decoded.
 * @property {"path" | "query" | "body"} kind
 * @property {string} [template] What stands there in the plan, if not the value.
 * @property {boolean} [isNumber]
 */

/** The flags that every tap or every forged tap has. A test compares these with `tap --help`. */
export const RESERVED_FLAGS =
  `help format json columns limit follow new diff by repair runtime profile session headed cdp tab timeout bound
  strict yes dry-run rate record replay verbose pages all url rows`.split(/\s+/);
const RESERVED_PREFIX = "site_";
const POSITION =
  /^(p|pg|pn|paged?|pagina|seite|page_?(no|num|number|index)|(cur|current)_?page|offset|start|skip|from|start_?(at|index))$/;
const PAGING =
  /^(cursor|after|before|next|marker|continuation|(next_|page_|next_page_)token|limit|size|count|num|rows|(page|per)_?(size|page)|\w+_per_page|max_results)$/;
const FORMAT = /^(format|fmt|output|alt|callback|shape|ie|oe|utf8|encoding|charset|pretty|submit)$/;
const TRACKING =
  /^(utm_.*|mc_[ce]id|\w*clid|ga|gl|ref|ref_\w+|referr?er|spm|igshid|trk|cmpid|phpsessid|jsessionid|sid|ts|timestamp|nocache|cb|)$/;
/** A marked value this long is the same value wherever it occurs. A shorter one may be there by chance. */
const MIN_TELLING_LENGTH = 4;

/** Whether a parameter is the user's, and not paging, format or tracking. @param {Part} part */
function isUsers({ name, value }) {
  const words = snakeCase(name) || (/\p{L}/u.test(name) ? name : "");
  const isDate = /^\d{4}-\d\d/.test(value);
  return (
    !(POSITION.test(words) && /^\d*$/.test(value) && value.length < 8) &&
    !(PAGING.test(words) && !isDate) &&
    !FORMAT.test(words) &&
    !TRACKING.test(words)
  );
}

/** @param {string} name */
const isReserved = (name) => RESERVED_FLAGS.some((flag) => fold(flag) === fold(name));

/** An address as parts that can be replaced one by one. */
class Address {
  /** @type {(string | (Part & {raw: string, lead: string}))[]} */
  #pieces = [];

  /** @param {string} url */
  constructor(url) {
    const { origin, pathname, search, hash } = new URL(url);
    // A fragment may be a route of the page, or a token that a sign-in left there.
    const isToken = secretParameters(`${origin}?${hash.replace(/^#([^?]*\?)?/, "")}`).length > 0;
    const [, route, mark, routeQuery] = /^(#[^?=]*(?=\?|$)|#|)(\??)(.*)$/s.exec(isToken ? "" : hash) ?? [];
    this.#pieces.push(origin);
    this.#addPath(pathname);
    this.#addQuery(search.slice(0, 1), search.slice(1));
    this.#pieces.push(route.slice(0, 1));
    this.#addPath(route.slice(1));
    this.#addQuery(mark, routeQuery);
  }

  /** @param {string} path */
  #addPath(path) {
    for (const [at, raw] of path.split("/").entries()) {
      this.#pieces.push({
        kind: "path",
        name: decode(path.split("/")[at - 1] ?? ""),
        value: decode(raw),
        raw,
        lead: at ? "/" : "",
      });
    }
  }

  /** @type {(mark: string, query: string) => void} */
  #addQuery(mark, query) {
    for (const [at, pair] of (query ? query.split("&") : []).entries()) {
      const [[name, value] = ["", ""]] = new URLSearchParams(pair);
      const [lead, split] = [at ? "&" : mark, pair.indexOf("=") + 1];
      // A value in another encoding, or with parameters of its own, would not survive being encoded again.
      const isOpaque = split === 0 || value.includes("\ufffd") || /;\w+=/.test(pair);
      this.#pieces.push(
        isOpaque
          ? lead + pair
          : { kind: "query", name, value, raw: pair.slice(split), lead: lead + pair.slice(0, split) },
      );
    }
  }

  get parts() {
    return this.#pieces.filter((piece) => typeof piece !== "string");
  }

  /** @param {Part[]} parts */
  remove(parts) {
    this.#pieces = this.#pieces.filter((piece) => typeof piece === "string" || !parts.includes(piece));
  }

  toString() {
    const encoded = (/** @type {string} */ template) =>
      template.replace(/\{\{.*?\}\}|[^{]+|\{/gs, (text) => (text.startsWith("{{") ? text : encodeURIComponent(text)));
    const literal = (/** @type {string} */ text) => text.replaceAll("{", "%7B");
    return this.#pieces
      .map((piece) =>
        typeof piece === "string"
          ? literal(piece)
          : literal(piece.lead) + (piece.template ? encoded(piece.template) : literal(piece.raw)),
      )
      .join("");
  }
}

/**
 * Puts a placeholder in the parts that equal an argument, or with `within`, that hold it as a whole word. Returns
 * whether there was one.
 * @type {(parts: Part[], argument: Argument, within: boolean) => boolean}
 */
function place(parts, { name, parameter = name, value, isMarked }, within) {
  const free = parts.filter(
    (part) => !part.template && (part.kind === "path" || fold(part.name) === fold(parameter) || isUsers(part)),
  );
  const equal = free.filter((part) => part.value === value);
  const named = equal.filter((part) => part.kind !== "path" && fold(part.name) === fold(parameter));
  const isTelling = value.length >= MIN_TELLING_LENGTH && !/^(true|false|null|desc)$/.test(value);
  const unnamed = isTelling ? equal : isMarked ? equal.slice(-1) : value.length > 1 && equal.length === 1 ? equal : [];
  const chosen = named.length && !(isMarked && isTelling) ? named : unnamed;
  for (const part of chosen) part.template = `{{${name}${part.isNumber ? "|number" : ""}}}`;
  if (chosen.length || !within) return chosen.length > 0;

  const isEdge = (/** @type {string} */ text, /** @type {number} */ at) =>
    !/^(\d\d|\p{L}\p{L})$/u.test(text.slice(Math.max(at - 1, 0), at + 1));
  for (const part of free.toReversed()) {
    const at = [...part.value.matchAll(/(?=.)/gs)]
      .map(({ index }) => index)
      .findLast(
        (index) =>
          part.value.startsWith(value, index) && isEdge(part.value, index) && isEdge(part.value, index + value.length),
      );
    if (at === undefined || part.value.includes("{{")) continue;
    const before = part.value.slice(0, at);
    const isBetween = (/** @type {string} */ mark) => before.split(mark).length % 2 === 0;
    const filter = isBetween('"')
      ? "|json"
      : isBetween("'")
        ? "|quoted"
        : /^\d+$/.test(value) && /[:(=] ?$/.test(before)
          ? "|number"
          : "";
    part.template = `${before}{{${name}${filter}}}${part.value.slice(at + value.length)}`;
    return true;
  }
  return false;
}

/**
 * Puts a placeholder for a value that spans several segments, such as `owner/name`.
 * @type {(address: Address, argument: Argument) => boolean}
 */
function placeInPath(address, { name, value }) {
  const [wanted, parts] = [value.split("/"), address.parts.filter((part) => part.kind === "path")];
  const start = parts.findIndex((_, at) =>
    wanted.every((/** @type {string} */ segment, /** @type {number} */ step) => parts[at + step]?.value === segment),
  );
  if (wanted.length < 2 || start < 0) return false;
  parts[start].template = `{{${name}|path}}`;
  address.remove(parts.slice(start + 1, start + wanted.length));
  return true;
}

/** @type {(address: Address, credentials: Credentials) => void} */
function placeKeys(address, credentials) {
  for (const part of address.parts) {
    const key = part.kind === "query" && userKeyIn(part.name, part.value, credentials);
    if (key) part.template = `{{${key.argument}}}`;
  }
}

/**
 * Checks the values that the user marked, and returns them as arguments.
 * @param {Record<string, string>} marks
 * @returns {Argument[]}
 */
export function markedArguments(marks) {
  return Object.entries(marks).map(([name, value]) => {
    if (!/^\p{L}[\p{L}\p{N}_-]{0,39}$/u.test(name) || isReserved(name)) {
      throw failure(
        "usage",
        `--arg cannot make a flag named \`${name}\``,
        "Take a word that is not a flag of every tap, such as `query` or `id`.",
      );
    }
    if (!value)
      throw failure(
        "usage",
        `--arg ${name} has no value`,
        "Give the value that the address has now, as in --arg id=43.",
      );
    return { name, value, isMarked: true };
  });
}

/**
 * The one part in which some addresses differ, as an argument.
 * @type {(address: Address, others: string[], isRecord: boolean) => Argument[]}
 */
function varyingArgument(address, others, isRecord) {
  const all = others.map((url) => new Address(url).parts);
  const varying = address.parts.filter((part, at) =>
    all.some((parts) => parts[at]?.value !== part.value || parts[at].name !== part.name),
  );
  const [part] = varying;
  if (
    varying.length !== 1 ||
    countDistinct([address.parts, ...all].map((parts) => parts.length)) > 1 ||
    part.template ||
    !part.value
  )
    return [];
  if (part.kind === "query" && !isRecord) return [];
  const own = isRecord && part.kind === "path" ? "id" : snakeCase(part.name);
  const name = /^\p{L}/u.test(own) && !isReserved(own) ? own : "id";
  part.template = `{{${name}}}`;
  return [{ name, value: part.value, parameter: part.name }];
}

/**
 * Makes a flag of each parameter that is the user's.
 * @type {(address: Address, taken: Argument[]) => Argument[]}
 */
function parameterArguments(address, taken) {
  const names = new Set(taken.map(({ name }) => fold(name)));
  const own = address.parts.filter((part) => part.kind === "query" && !part.template && isUsers(part));
  return groupsOf(own, (part) => part.name).map(([part, ...repeats]) => {
    let name =
      /^[\p{L}_][\p{L}\p{N}_-]{0,39}$/u.test(part.name) && !(part.name in Object.prototype)
        ? part.name
        : snakeCase(part.name).slice(0, 40);
    while (isReserved(name) || names.has(fold(name)) || !/^[\p{L}_]/u.test(name) || name in Object.prototype)
      name = RESERVED_PREFIX + name;
    names.add(fold(name));
    part.template = `{{${name}}}`;
    address.remove(repeats);
    return {
      name,
      parameter: part.name,
      value: repeats.length ? [part, ...repeats].map(({ value }) => value) : part.value,
    };
  });
}

/**
 * The template of a page's address, and the tap's arguments. A marked value that the address lacks may be in an API call.
 * @param {string} url
 * @param {{marked: Argument[], others: string[], isRecord: boolean, credentials: Credentials}} options
 * @returns {{template: string, args: Argument[]}}
 */
export function addressTemplate(url, { marked, others, isRecord, credentials }) {
  const address = new Address(url);
  placeKeys(address, credentials);
  for (const argument of marked) placeInPath(address, argument) || place(address.parts, argument, true);
  const args = marked.length ? [...marked] : varyingArgument(address, others, isRecord);
  // A record's other parameters, such as the list's filters, come with its address.
  if (!isRecord) args.push(...parameterArguments(address, args));
  const secrets = [...(credentials.login ? [credentials.login] : []), ...credentials.keys];
  return {
    template: String(address),
    args: [...args, ...secrets.map(({ argument, value }) => ({ name: argument, value, isSecret: true }))],
  };
}

/**
 * The template of a request that a page made.
 * @param {PlanRequest} request
 * @param {{args: Argument[], inAddress: string[], credentials: Credentials}} options A value that is in the page's address
 *   is placed only where it stands whole, since the page itself knows best how to escape it within a longer one.
 * @returns {PlanRequest}
 */
export function requestTemplate(request, { args, inAddress, credentials }) {
  const address = new Address(request.url);
  placeKeys(address, credentials);
  const fields = leavesOf({ body: request.body, form: request.form }).flatMap(({ path, value }) => {
    if (typeof value !== "string" && typeof value !== "number") return [];
    const name = String(path.findLast((step) => typeof step === "string"));
    return [
      /** @type {Part & {path: typeof path}} */ ({
        kind: "body",
        name,
        path,
        value: String(value),
        isNumber: typeof value === "number",
      }),
    ];
  });
  for (const argument of args.filter(({ isSecret }) => !isSecret)) {
    const repeated = address.parts.filter((part) => part.kind === "query" && part.name === argument.parameter);
    if (!Array.isArray(argument.value))
      placeInPath(address, argument) ||
        place([...address.parts, ...fields], argument, !inAddress.includes(argument.name));
    else if (String(repeated.map(({ value }) => value)) === String(argument.value)) {
      repeated[0].template = `{{${argument.name}}}`;
      address.remove(repeated.slice(1));
    }
  }
  const placed = fields.filter((field) => field.template);
  return placed.reduce((whole, { path, template }) => withValueAt(whole, path, template), {
    ...request,
    url: String(address),
  });
}
