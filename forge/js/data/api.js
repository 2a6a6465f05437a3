// Drafts that read a page's own API. The preferred draft makes the call itself, page after page. If that would put a
// credential or a signature in the source, or is refused, the draft opens the page and waits for the page's own call. A
// key that the page passes on from the user's URL does not prevent a direct call, since it becomes an argument.
import { isRecord } from "../common.js";
import { hasOtherSecrets, loginFor, userKeyIn } from "../credentials.js";
import { addressCode, fetchTargetCode, navigationCode } from "../draft/address.js";
import {
  around,
  block,
  call,
  constant,
  flat,
  literal,
  member,
  object,
  property,
  quote,
  Verbatim,
} from "../draft/code.js";
import { secretsIn } from "../secrets.js";
import { valueAt, withValueAt } from "./paths.js";
import { returnCode } from "./strategies.js";

/** @import { Credentials } from "../credentials.js" */
/** @import { Code } from "../types.js" */
/** @import { Endpoint, Exchange, Paging } from "./calls.js" */
/** @import { DataSource } from "./strategies.js" */

const MAX_PAGES = 10;
const WRITE_WORDS =
  /\b(add|create|update|delete|remove|save|send|submit|mark|log|track|collect|login|logout|checkout)\b/i;
const HAS_MORE = /^has_?(next|more)(_?page)?$/i;
/** Headers that the HTTP client sets for itself, or that differ on every call. */
const TRANSIENT_HEADERS =
  /^(content-length|host|accept-encoding|connection|priority|cache-control|pragma|baggage|if-.*)$|trace|request-id/i;

/** Whether a tap that only reads may make this call again. @param {Exchange} exchange */
function isQuery({ method, url, input }) {
  if (method === "GET") return true;
  const graphql = input.body?.query;
  if (typeof graphql === "string" && graphql.includes("{")) return method === "POST" && !/\bmutation\b/.test(graphql);
  const words = `${new URL(url).pathname} ${input.body?.operationName ?? ""}`.replace(/_|(?=[A-Z])/g, " ");
  return (
    method === "POST" &&
    !WRITE_WORDS.test(words) &&
    /search|quer|list|feed|graphql|filter|find|get|fetch|browse/i.test(words)
  );
}

/**
 * The expression for the next page's cursor, which is falsy after the last page.
 * @type {(paging: Paging, reply: unknown) => string}
 */
function nextCode({ field, start = 0, step = 1 }, reply) {
  const parentPath = field && !field.includes(-1) ? field.slice(0, -1) : [];
  const flag = Object.keys(valueAt(reply, parentPath)).find((key) => HAS_MORE.test(key));
  const more = flag ? member("data", [...parentPath, flag]) : field ? undefined : "rows.length > 0";
  const next = field ? member("data", field) : `(cursor ?? ${start}) + ${step}`;
  return more ? `${more} && ${next}` : next;
}

/**
 * The statements that get `data`, for the page at `cursor` if there are pages.
 * @param {Endpoint} endpoint
 * @param {Credentials} credentials
 * @returns {Code[]}
 */
function requestCode({ pages: [{ method, url, headers, auth, sent, input }], paging }, credentials) {
  const [place, ...path] = paging?.parameter ?? [];
  const isJson = isRecord(input.body) && /^\s*\{/.test(sent ?? "");
  const first = place === "body" ? valueAt(input.body, path) : undefined;
  const cursor = new Verbatim(
    first === undefined || typeof first === "object" ? "cursor" : `cursor ?? ${literal(first)}`,
  );
  const keptHeaders = Object.entries(headers).filter(([name, value]) => {
    return !TRANSIENT_HEADERS.test(name) && value !== "*/*" && !(isJson && value === "application/json");
  });
  const isPagedForm = place === "body" && !isJson;
  const body = isJson
    ? literal(place === "body" ? withValueAt(input.body, path, cursor) : input.body)
    : quote(sent ?? "");
  const options = [
    ...(method === "GET" ? [] : ['method: "POST"']),
    ...(auth.length ? ['auth: "page"'] : []),
    ...(keptHeaders.length ? [property("headers", literal(Object.fromEntries(keptHeaders)))] : []),
    ...(sent ? [isPagedForm ? "body: form" : property("body", body)] : []),
  ];
  const setCursorCode = (/** @type {string} */ target) =>
    `if (cursor) ${target}.set(${quote(String(path[0]))}, cursor);`;
  const start = addressCode(url, credentials);
  const address = place === "url" ? call("new URL", 'cursor ?? ""', start) : call("new URL", start);
  const fetched = flat(fetchTargetCode(url, credentials, "url"));
  // A link to the next page may lead anywhere, and the login is for one origin.
  const mayLeave = place === "url" && loginFor(url, credentials);
  const target = mayLeave ? "target" : fetched;
  const request = `await page.fetch(${target}`;
  return [
    constant("url", place === "url" || place === "query" ? address : start),
    ...(mayLeave ? [constant(target, `url.origin === ${quote(credentials.origin)} ? ${fetched} : url`)] : []),
    ...(place === "query" ? [setCursorCode("url.searchParams")] : []),
    ...(isPagedForm ? [constant("form", call("new URLSearchParams", body)), setCursorCode("form")] : []),
    constant("data", options.length ? around(`${request}, `, object(options), ")") : `${request})`),
  ];
}

/**
 * The data source for an API endpoint that the page called.
 * @param {string[]} urls The page's address, and where it led.
 * @param {Endpoint} endpoint
 * @param {Credentials} credentials
 * @returns {DataSource}
 */
export function apiSource(urls, endpoint, credentials) {
  const { name, pages, paging, needsCookie } = endpoint;
  const [first] = pages;
  const needsPage = needsCookie || first.auth.length > 0;

  /** @type {DataSource["entryPoints"][0]} */
  const fetchDirectly = (steps, rows) => {
    const request = [...requestCode(endpoint, credentials), ...steps];
    const onePage = paging && [
      ...request,
      constant("rows", rows),
      `return { rows, next: ${nextCode(paging, first.reply)} };`,
    ];
    const statements = onePage
      ? [
          block("const readPage = async (cursor) => {", onePage, "};"),
          `return page.paginate(readPage, { maxPages: ${MAX_PAGES} });`,
        ]
      : [...request, returnCode(rows)];
    return {
      kind: "run",
      urls: [...(needsPage ? urls : []), first.url],
      body: [...(needsPage ? [navigationCode(urls[0], credentials)] : []), ...statements],
      reply: first.method === "GET" ? undefined : first.reply,
    };
  };

  /** @type {DataSource["entryPoints"][0]} */
  const awaitPageCall = (steps, rows) => {
    const response = constant("{ body: data }", call("await page.waitForResponse", quote(new URL(first.url).pathname)));
    const body = [navigationCode(urls[0], credentials), response, ...steps, returnCode(rows)];
    return { kind: "run", urls: [...urls, first.url], body, reply: first.reply };
  };

  const query = Object.entries(first.input.query).filter(([name, value]) => !userKeyIn(name, value, credentials));
  const sent = [Object.fromEntries(query), first.input.body, first.headers];
  const isSigned = hasOtherSecrets(first.url, credentials) || secretsIn(sent).length > 0;
  const entryPoints = [
    ...(isQuery(first) && !isSigned ? [fetchDirectly] : []),
    ...(endpoint.isFirstOfPath ? [awaitPageCall] : []),
  ];
  return { kind: "api", name, url: urls[urls.length - 1], pages: pages.map((exchange) => exchange.reply), entryPoints };
}
