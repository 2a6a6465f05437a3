// The ways to read a page's own API. The preferred one makes the call itself, page after page. If that would put a
// credential, a signature or today's date in the source, or lose an argument, the draft opens the page and takes the
// page's own call. A key that the page passes on from the user's URL does not prevent a direct call, since it becomes an
// argument.
import { leavesOf, pathOf } from "../../../stdlib/plans/paths.js";
import { argumentsIn } from "../../../stdlib/plans/template.js";
import { requestTemplate } from "../arguments.js";
import { isRecord } from "../common.js";
import { hasOtherSecrets, loginFor, userKeyIn } from "../credentials.js";
import { secretsIn } from "../secrets.js";

/** @import { ListPlan, PlanRequest } from "../../../stdlib/plan.js" */
/** @import { Endpoint, Exchange, Paging } from "./calls.js" */
/** @import { DataSource, Origin } from "./strategies.js" */

const WRITE_WORDS =
  /\b(add|create|update|delete|remove|save|send|submit|mark|log|track|collect|login|logout|checkout)\b/i;
/** Headers that the HTTP client sets for itself, or that differ on every call. */
const TRANSIENT_HEADERS =
  /^(content-length|host|accept-encoding|connection|priority|cache-control|pragma|baggage|if-.*)$|trace|request-id/i;
const CACHE_BUSTER = /^(_|_t|t|ts|timestamp|cb|rand|nocache)$/i;
/** A time this near to now is one that the page has worked out, and would work out anew tomorrow. */
const RECENT_MS = 32 * 24 * 3600 * 1000;

/** Whether a tap that only reads may make this call again. @type {(exchange: Exchange, paging?: Paging) => boolean} */
function isQuery({ method, url, input }, paging) {
  if (method === "GET") return true;
  const graphql = input.body?.query;
  if (typeof graphql === "string" && graphql.includes("{")) return method === "POST" && !/\bmutation\b/.test(graphql);
  const words = `${new URL(url).pathname} ${input.body?.operationName ?? ""}`.replace(/_|(?=[A-Z])/g, " ");
  const hasPageSize = leavesOf(input).some(({ path }) =>
    /^(page|limit|offset|cursor|page_?size|per_?page)$/i.test(String(path.at(-1))),
  );
  return (
    method === "POST" &&
    !WRITE_WORDS.test(words) &&
    Boolean(paging || hasPageSize || /search|quer|list|feed|graphql|filter|find|get|fetch|browse/i.test(words))
  );
}

/** @type {(exchange: Exchange, given: unknown[]) => boolean} */
const holdsRecentTime = ({ input }, given) =>
  leavesOf(input).some(({ path, value }) => {
    const time = /^\d{10}(\d{3})?$/.test(value)
      ? Number(String(value).padEnd(13, "0"))
      : /^\d{4}-\d\d-\d\d/.test(value) && Date.parse(value);
    return (
      time &&
      Math.abs(time - Date.now()) < RECENT_MS &&
      !CACHE_BUSTER.test(String(path.at(-1))) &&
      !given.includes(String(value))
    );
  });

/** @type {(exchange: Exchange) => PlanRequest} */
export function requestOf({ method, url, headers, input: { body, form } }) {
  const isImplied = (/** @type {string} */ name, /** @type {string} */ value) =>
    /^content-type$/i.test(name) && (form || (body instanceof Object && value === "application/json"));
  const kept = Object.entries(headers).filter(
    ([name, value]) => !TRANSIENT_HEADERS.test(name) && value !== "*/*" && !isImplied(name, value),
  );
  return {
    url,
    method: method === "GET" ? undefined : "POST",
    headers: kept.length ? Object.fromEntries(kept) : undefined,
    body,
    form,
  };
}

/** A link to the next page needs no plan, since a run finds it. @type {(paging?: Paging) => ListPlan["paging"]} */
function pagingOf(paging) {
  if (!paging || paging.parameter[0] === "url") return undefined;
  const parameter = pathOf(paging.parameter);
  if (paging.field) return { parameter, from: pathOf(paging.field) };
  return { parameter, start: paging.start, counts: paging.step === 1 ? "pages" : "items" };
}

/**
 * The data source for an API endpoint that the page called.
 * @type {(origin: Origin, endpoint: Endpoint) => DataSource}
 */
export function apiSource({ page, urls, args, credentials }, { name, pages, paging, needsCookie, isFirstOfPath }) {
  const [first] = pages;
  const inAddress = argumentsIn(page.url);
  const own = args.filter(({ isSecret }) => !isSecret);
  const auth = first.auth.length ? "page" : needsCookie ? "cookies" : undefined;
  const request = requestTemplate({ ...requestOf(first), auth }, { args, inAddress, credentials });
  const unplaced = own.filter((argument) => !argumentsIn(request).includes(argument.name));

  const query = Object.entries(first.input.query).filter(([key, value]) => !userKeyIn(key, value, credentials));
  const isSigned =
    hasOtherSecrets(first.url, credentials) ||
    secretsIn([Object.fromEntries(query), first.input.body, first.input.form, first.headers]).length > 0;
  const canCall =
    isQuery(first, paging) &&
    !isSigned &&
    unplaced.length === 0 &&
    !`${first.sent} ${JSON.stringify(first.headers)}`.includes("{{");
  const login = auth || loginFor(first.url, credentials) ? page.login : undefined;
  const direct = { url: auth && page.url, login, request, paging: pagingOf(paging) };
  const call = new URL(request.url).pathname.replace(/%7B%7B.*?%7D%7D/g, "*");
  const byPage = { ...page, call, paging: pagingOf(paging) };
  const isDated = holdsRecentTime(
    first,
    own.map(({ value }) => value),
  );
  const sources = [...(canCall ? [direct] : []), ...(isFirstOfPath ? [byPage] : [])];

  const sent = leavesOf([first.input, decodeURI(new URL(first.url).pathname.replace(/%(?![\da-f]{2})/gi, ""))]).map(
    ({ value }) => String(value).toLowerCase(),
  );
  const mayBeFiltered = unplaced.some(({ value }) =>
    [value].flat().some((text) => !sent.some((it) => it.includes(text.toLowerCase()))),
  );
  return {
    kind: "api",
    name,
    urls: [first.url, ...urls],
    pages: pages.map((exchange) => exchange.reply).filter((reply) => isRecord(reply) || Array.isArray(reply)),
    request: requestOf(first),
    sources: isDated ? sources.toReversed() : sources,
    mayBeFiltered,
  };
}
