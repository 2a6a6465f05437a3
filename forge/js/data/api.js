// Drafts that read a page's own API. The best makes the call itself, page after page. Where that would take a
// credential or a signature in the source, or is refused, the page makes the call and the draft waits for the reply.
// A key that the page passes on from the user's address is no obstacle: it is an argument.
import { isRecord } from "../common.js";
import { hasOtherSecrets, keyAt, loginFor } from "../credentials.js";
import { addressCode, fetchedCode, opening } from "../draft/address.js";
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
import { at, replaced } from "./paths.js";
import { giving } from "./strategies.js";

/** @import { Credentials } from "../credentials.js" */
/** @import { Code } from "../types.js" */
/** @import { Endpoint, Exchange, Paging } from "./calls.js" */
/** @import { Origin } from "./strategies.js" */

const MOST_PAGES = 10;
const WRITES = /\b(add|create|update|delete|remove|save|send|submit|mark|log|track|collect|login|logout|checkout)\b/i;
const MORE = /^has_?(next|more)(_?page)?$/i;
/** Headers that the HTTP client sets for itself, or that differ on every call. */
const PASSING =
  /^(content-length|host|accept-encoding|connection|priority|cache-control|pragma|baggage|if-.*)$|trace|request-id/i;

/** Whether a tap that only reads may make this call again. @param {Exchange} exchange */
function isQuery({ method, url, input }) {
  if (method === "GET") return true;
  const graph = input.body?.query;
  if (typeof graph === "string" && graph.includes("{")) return method === "POST" && !/\bmutation\b/.test(graph);
  const words = `${new URL(url).pathname} ${input.body?.operationName ?? ""}`.replace(/_|(?=[A-Z])/g, " ");
  return (
    method === "POST" &&
    !WRITES.test(words) &&
    /search|quer|list|feed|graphql|filter|find|get|fetch|browse/i.test(words)
  );
}

/** @type {(paging: Paging, reply: unknown) => string} */
function nextCode({ field, start = 0, step = 1 }, reply) {
  const holder = field && !field.includes(-1) ? field.slice(0, -1) : [];
  const flag = Object.keys(at(reply, holder)).find((it) => MORE.test(it));
  const more = flag ? member("data", [...holder, flag]) : field ? undefined : "rows.length > 0";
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
  const first = place === "body" ? at(input.body, path) : undefined;
  const cursor = new Verbatim(
    first === undefined || typeof first === "object" ? "cursor" : `cursor ?? ${literal(first)}`,
  );
  const own = Object.entries(headers).filter(([name, value]) => {
    return !PASSING.test(name) && value !== "*/*" && !(isJson && value === "application/json");
  });
  const isPagedForm = place === "body" && !isJson;
  const body = isJson ? literal(place === "body" ? replaced(input.body, path, cursor) : input.body) : quote(sent ?? "");
  const options = [
    ...(method === "GET" ? [] : ['method: "POST"']),
    ...(auth.length ? ['auth: "page"'] : []),
    ...(own.length ? [property("headers", literal(Object.fromEntries(own)))] : []),
    ...(sent ? [isPagedForm ? "body: form" : property("body", body)] : []),
  ];
  const setting = (/** @type {string} */ target) => `if (cursor) ${target}.set(${quote(String(path[0]))}, cursor);`;
  const start = addressCode(url, credentials);
  const address = place === "url" ? call("new URL", 'cursor ?? ""', start) : call("new URL", start);
  const fetched = flat(fetchedCode(url, credentials, "url"));
  // A link to the next page may lead anywhere, and the login is for one origin.
  const mayLeave = place === "url" && loginFor(url, credentials);
  const target = mayLeave ? "target" : fetched;
  const request = `await page.fetch(${target}`;
  return [
    constant("url", place === "url" || place === "query" ? address : start),
    ...(mayLeave ? [constant(target, `url.origin === ${quote(credentials.origin)} ? ${fetched} : url`)] : []),
    ...(place === "query" ? [setting("url.searchParams")] : []),
    ...(isPagedForm ? [constant("form", call("new URLSearchParams", body)), setting("form")] : []),
    constant("data", options.length ? around(`${request}, `, object(options), ")") : `${request})`),
  ];
}

/**
 * @param {string[]} urls The page's address, and where it led.
 * @param {Endpoint} endpoint
 * @param {Credentials} credentials
 * @returns {Origin}
 */
export function apiOrigin(urls, endpoint, credentials) {
  const { name, pages, paging, needsCookie } = endpoint;
  const [first] = pages;
  const needsPage = needsCookie || first.auth.length > 0;

  /** @type {Origin["entries"][0]} */
  const asking = (steps, rows) => {
    const request = [...requestCode(endpoint, credentials), ...steps];
    const onePage = paging && [
      ...request,
      constant("rows", rows),
      `return { rows, next: ${nextCode(paging, first.reply)} };`,
    ];
    const reading = onePage
      ? [
          block("const readPage = async (cursor) => {", onePage, "};"),
          `return page.paginate(readPage, { maxPages: ${MOST_PAGES} });`,
        ]
      : [...request, giving(rows)];
    return {
      kind: "run",
      urls: [...(needsPage ? urls : []), first.url],
      body: [...(needsPage ? [opening(urls[0], credentials)] : []), ...reading],
      reply: first.method === "GET" ? undefined : first.reply,
    };
  };

  /** @type {Origin["entries"][0]} */
  const listening = (steps, rows) => {
    const heard = constant("{ body: data }", call("await page.waitForResponse", quote(new URL(first.url).pathname)));
    const body = [opening(urls[0], credentials), heard, ...steps, giving(rows)];
    return { kind: "run", urls: [...urls, first.url], body, reply: first.reply };
  };

  const query = Object.entries(first.input.query).filter(([name, value]) => !keyAt(name, value, credentials));
  const sent = [Object.fromEntries(query), first.input.body, first.headers];
  const isSigned = hasOtherSecrets(first.url, credentials) || secretsIn(sent).length > 0;
  const entries = [...(isQuery(first) && !isSigned ? [asking] : []), ...(endpoint.isFirstOfPath ? [listening] : [])];
  return { kind: "api", name, url: urls[urls.length - 1], pages: pages.map((it) => it.reply), entries };
}
