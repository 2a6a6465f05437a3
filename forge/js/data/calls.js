// Analyses a page's API calls: which are pages of one list, and where each gets its cursor and its credentials.

import { parametersOf } from "../../../stdlib/plans/api-paging.js";
import { leavesOf, valueAt } from "../../../stdlib/plans/paths.js";
import { groupsOf, isRecord, pathText, stableKey, truncate } from "../common.js";
import { parsedOrText, secretsIn } from "../secrets.js";

/** @import { Call, Page } from "../../../stdlib/tap.js" */
/** @import { Path } from "../types.js" */
/**
 * @typedef {Call & {reply: any, input: {query: Record<string, any>, body?: any, form?: Record<string, string>}}} Exchange
 * @typedef {object} Paging
 * @property {Path} parameter The path of the paging parameter in an exchange's `input`.
 * @property {Path} [field] The path of its value in the previous reply. If absent, the parameter is a counter.
 * @property {number} [start]
 * @property {number} [step]
 * @typedef {object} Endpoint
 * @property {string} key
 * @property {string} name
 * @property {Exchange[]} pages
 * @property {Paging} [paging]
 * @property {boolean} isFirstOfPath Whether a tap that waits for its path gets this reply, and no other call's.
 * @property {boolean} [needsCookie]
 */

const MAX_CALLS = 60;
const CURSOR = /cursor|next|after|continuation|token|marker|since|max_?id|last/i;
const COUNTER = /^(p|pn|pg|page\w*|pagina|seite|current|batch|offset|start\w*|skip|from)$/i;
/** A call is tried as the next page of only this many of the latest page sequences. */
const MAX_OPEN_SEQUENCES = 4;
/** A parameter of any name is a counter if it alone changes, and rises by no more than this. */
const MAX_STEP = 200;
const MAX_CREDENTIALS_LISTED = 4;

/**
 * A call with its reply, which is undefined where the browser has not kept it.
 * @param {Page} page
 * @param {Call} call
 * @returns {Promise<Exchange>}
 */
export async function exchangeOf(page, call) {
  const isReadable =
    call.finished && call.status !== null && !/image|video|audio|font|event-stream/.test(call.type ?? "");
  const response = isReadable ? await page.network(call.id).catch(() => undefined) : undefined;
  const isForm = /^[\w.%[\]-]+=\S*$/.test(call.sent ?? "");
  const sent = isForm
    ? { form: Object.fromEntries(new URLSearchParams(call.sent ?? "")) }
    : { body: parsedOrText(call.sent ?? "null") ?? undefined };
  return { ...call, reply: response?.body, input: { query: parametersOf({ url: call.url }).query, ...sent } };
}

/**
 * The page's HTTP calls with their replies. A page may make hundreds, so there is a limit, and JSON is preferred.
 * @param {Page} page
 */
export async function exchangesOf(page) {
  const calls = (await page.network()).filter((call) => /^https?:/.test(call.url) && call.method !== "OPTIONS");
  const isJson = (/** @type {Call} */ call) => Number(/json/.test(call.type ?? ""));
  const chosen = new Set(calls.toSorted((a, b) => isJson(b) - isJson(a)).slice(0, MAX_CALLS));
  return Promise.all(calls.filter((call) => chosen.has(call)).map((call) => exchangeOf(page, call)));
}

/**
 * Works out how `later` asks for the page after `earlier`, if it does.
 * @type {(earlier: Exchange, later: Exchange, isAskedFor: boolean) => Paging | undefined}
 *   `isAskedFor` says that `later` came when the forge asked the page for more.
 */
function pagingBetween(earlier, later, isAskedFor) {
  const fields = leavesOf(earlier.reply).filter(({ value }) => value !== null && value !== "");
  const isCursor = (/** @type {Path} */ path) => path.slice(-2).some((step) => CURSOR.test(String(step)));
  const address = fields.find(({ path, value }) => isCursor(path) && URL.parse(value, earlier.url)?.href === later.url);
  if (address && later.url !== earlier.url) return { parameter: ["url"], field: address.path };
  const changed = leavesOf(later.input).filter(
    ({ path, value }) => value !== undefined && value !== valueAt(earlier.input, path),
  );
  for (const { path: parameter, value } of changed) {
    const equal = fields.filter((leaf) => String(leaf.value) === String(value));
    const outside = equal.filter((leaf) => leaf.path.every((step) => typeof step === "string"));
    // A long text that is in both can only be a cursor, whatever it is called.
    const named =
      outside.find((leaf) => isCursor(leaf.path)) ?? (isAskedFor && /\D.{3}/.test(value) ? outside[0] : undefined);
    if (named) return { parameter, field: named.path };
    // The cursor may be a field of the last item, such as its id.
    const ends = equal.map(({ path }) => {
      return path.map((step, index) => (step === valueAt(earlier.reply, path.slice(0, index)).length - 1 ? -1 : step));
    });
    const field = ends.find((path) => path.includes(-1));
    const name = String(parameter.at(-1));
    if (field && CURSOR.test(name)) return { parameter, field };
    const start = Number(valueAt(earlier.input, parameter) ?? (/^p/i.test(name) ? 1 : 0));
    if (
      (COUNTER.test(name) || (isAskedFor && changed.length === 1 && Number(value) - start <= MAX_STEP)) &&
      Number.isSafeInteger(start) &&
      Number.isSafeInteger(Number(value)) &&
      value > start
    ) {
      return { parameter, start, step: Number(value) - start };
    }
  }
  return undefined;
}

/** @param {Exchange} exchange */
export const succeeded = ({ status }) => status !== null && status < 300;

/**
 * Groups calls into endpoints, each of which is one request or the successive pages of one list.
 * @param {Exchange[]} exchanges
 * @param {string} pageUrl
 * @param {Set<number>} loaded The ids of the calls that the page made as it loaded.
 * @returns {Endpoint[]}
 */
export function endpointsOf(exchanges, pageUrl, loaded) {
  const nameOf = (/** @type {Exchange} */ { method, url, input }) => {
    const { origin, pathname } = new URL(url);
    const operation = input.body?.operationName ?? input.query.operationName;
    const place = origin === new URL(pageUrl).origin ? pathname : origin + pathname;
    return `${method} ${place}${typeof operation === "string" ? ` ${operation}` : ""}`;
  };
  return groupsOf(exchanges, nameOf).flatMap((all) => {
    /** @type {Pick<Endpoint, "pages" | "paging">[]} */
    const sequences = [];
    // A call that was refused, and made again with a new token, is reported once.
    for (const exchange of all.some(succeeded) ? all.filter(succeeded) : all.slice(-1)) {
      if (sequences.some(({ pages }) => pages.some((seen) => seen.url === exchange.url && seen.sent === exchange.sent)))
        continue;
      const pagings = sequences
        .slice(-MAX_OPEN_SEQUENCES)
        .map(({ pages }) => pagingBetween(pages[pages.length - 1], exchange, !loaded.has(exchange.id)));
      const index = pagings.findIndex(Boolean);
      if (index < 0) sequences.push({ pages: [exchange] });
      else {
        const sequence = sequences.slice(-MAX_OPEN_SEQUENCES)[index];
        sequence.pages.push(exchange);
        sequence.paging ??= pagings[index];
      }
    }
    const sortKey = (/** @type {Pick<Endpoint, "pages">} */ { pages: [first] }) => first.url + first.sent;
    return sequences
      .sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1))
      .map((sequence, index) => {
        const name = nameOf(all[0]) + (index ? ` (${index + 1})` : "");
        const isFirstOfPath =
          exchanges.find((exchange) => exchange.url.includes(new URL(all[0].url).pathname)) === sequence.pages[0];
        return { ...sequence, isFirstOfPath, name, key: stableKey("call", name) };
      });
  });
}

/** @param {Paging} paging */
export function pagingText({ parameter, field, step }) {
  const source = field ? `is ${pathText(field)} of the reply before` : `rises by ${step}`;
  return truncate(`${pathText(parameter)} ${source}`, 120);
}

/**
 * Describes where each of a call's credentials comes from. A tap never sees a credential header's value, so its source
 * is guessed from its name: the places that hold a credential of the same kind (CSRF token or not).
 * @param {Endpoint} endpoint
 * @param {Exchange[]} exchanges
 * @param {{places: object, cookies: string[]}} stored
 * @returns {string[]}
 */
export function credentialSources({ pages: [exchange], needsCookie }, exchanges, { places, cookies }) {
  const earlier = exchanges.slice(0, exchanges.indexOf(exchange)).filter((other) => isRecord(other.reply));
  const stored = [
    ...secretsIn(places).map(({ path, value }) => ({ value, place: `${path[0]} ${pathText(path.slice(1))}` })),
    ...earlier.flatMap(({ method, url, reply }) => {
      const call = `${method} ${new URL(url).pathname}`;
      return secretsIn(reply).map(({ path, value }) => ({ value, place: `${pathText(path)} of ${call}` }));
    }),
  ];
  const isCsrf = (/** @type {string} */ name) => /[cx]srf/i.test(name);
  const describe = (/** @type {string} */ name, /** @type {string[]} */ sources) =>
    truncate(`${name} from ${sources.slice(0, 2).join(" or ") || "the page's script"}`, 160);
  const headers = exchange.auth.map((name) => {
    const sources = [
      ...stored.map((secret) => secret.place),
      ...cookies.filter(isCsrf).map((cookieName) => `cookie ${cookieName}`),
    ];
    return describe(
      name,
      sources.filter((source) => isCsrf(source) === isCsrf(name)),
    );
  });
  const parameters = secretsIn(exchange.input).map(({ path, value }) => {
    return describe(
      pathText(path),
      stored.filter((secret) => secret.value === value).map((secret) => secret.place),
    );
  });
  const cookie = needsCookie ? [truncate(`cookie ${cookies.join(", ")}`, 80)] : [];
  return [...headers, ...parameters, ...cookie].slice(0, MAX_CREDENTIALS_LISTED);
}
