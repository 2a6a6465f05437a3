// Works out, from an API's request and its reply, how to ask for the next page. The plan's `paging` says so if the
// forge saw the page do it. Otherwise the names that APIs commonly use say so, which is how a list that had one page
// when it was forged is followed when it has two.
import { isRecord, leavesOf, stepsOf, valueAt, withValueAt } from "./paths.js";

/** @import { ListPlan, PlanRequest, Step } from "../plan.js" */
/**
 * @typedef {object} Exchange
 * @property {PlanRequest} request
 * @property {any} data The reply.
 * @property {Map<string, string>} headers The reply's.
 * @property {any[]} items
 * @property {number} [pageSize] The number of items on the first page, if this is a later one.
 * @property {boolean} [countsFromZero] Whether the first page's number was 0, if this is a later one.
 * @typedef {object} Continuation
 * @property {PlanRequest[]} requests Ways to ask for the next page, the likeliest first. None means the end.
 * @property {boolean} isStated Whether the reply says that there is more, however it is to be had.
 * @property {boolean} isFirst Whether the request was for the list's first page.
 * @property {number} [total]
 * @property {boolean} [countsFromZero]
 * @typedef {{path: Step[], name: string, value: any}} Field `name` is the last step, in snake case.
 */

const WRAPPER = /meta|pag|links|cursor|info|next|summary|header|total/i;
const PAGE = /^(p|pn|pg|paged?|page_?(no|num|number|index|idx)|(current|cur)_?page|current|number)$/;
const OFFSET = /^(offset|start|skip|from|start_?(at|index|row)|first_result)$/;
const SIZE = /^(limit|size|count|rows|first|take|top|num|ps|length|max_results|(page|batch)_?size|(\w+_)?per_?page)$/;
const CURSOR =
  /^(cursor|after|starting_after|marker|bookmark|continuation(_token)?|continue|scroll_id|next(_cursor|_token|_page_token)?|(page|pagination)_token|(start|page)_cursor|max_id)$/;
const HAS_MORE = /^((has|is)_?(next|more)(_?(page|pages|items|results|data))?|more|more_available)$/;
const IS_LAST = /^(is_)?(last|end)(_page)?$/;
const PAGE_COUNT = /^(total_?pages?|page_?count|(num|nb)_pages|number_of_pages|pages|last_page)$/;
const TOTAL =
  /^(total_?(count|items|results|records|rows|hits|elements|entries|size)|nb_hits|(num|nb)_(found|results|items|records)|found|(results?|items?|records?|hits?)_count|records_filtered|filtered_\w*count|odata_count)$/;
/** These may also be a sum of money, so they count only in a reply that seems to have pages. */
const LOOSE_TOTALS = ["total", "count"];
const USUAL_PAGE_SIZES = [10, 20, 25, 30, 50, 100];

/** @param {unknown} name */
const snakeCase = (name) =>
  String(name)
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_")
    .replace(/^_|_$/g, "");

/** @type {(leaf: {path: Step[], value: any}) => Field} */
const fieldOf = ({ path, value }) => ({ path, value, name: snakeCase(path.at(-1)) });

/** @param {unknown} value */
const isCount = (value) => /^\d{1,12}$/.test(String(value));

/**
 * A request's parameters, under `query`, `body` and `form`, and the segments of its `path`. A parameter whose value is
 * JSON, as GraphQL's `variables` is in a GET, is parsed.
 * @param {PlanRequest} request
 */
export function parametersOf({ url, body, form }) {
  const { searchParams, pathname } = new URL(url);
  const parsed = (/** @type {string} */ text) => {
    try {
      return text.startsWith("{") ? JSON.parse(text) : text;
    } catch {
      return text;
    }
  };
  const query = Object.fromEntries([...searchParams].map(([name, value]) => [name, parsed(value)]));
  return { query, body, form, path: pathname.split("/") };
}

/** @type {(request: PlanRequest, parameter: Step[], value: unknown) => PlanRequest} */
export function withParameter(request, [place, ...path], value) {
  if (place === "body") return { ...request, body: withValueAt(request.body, path, value) };
  if (place === "form") return { ...request, form: { ...request.form, [String(path[0])]: String(value) } };
  const [url, parameters] = [new URL(request.url), parametersOf(request)];
  if (place === "path")
    url.pathname = parameters.path.with(Number(path[0]), encodeURIComponent(String(value))).join("/");
  else {
    const whole = withValueAt(parameters.query, path, value)[String(path[0])];
    url.searchParams.set(String(path[0]), isRecord(whole) ? JSON.stringify(whole) : String(whole));
  }
  return { ...request, url: url.href };
}

/** The fields of a request that may say which page it is for. @param {PlanRequest} request */
function requestFields(request) {
  const { path, ...others } = parametersOf(request);
  const numbered = path.findIndex((segment, at) => isCount(segment) && /^pages?$/.test(path[at - 1] ?? ""));
  const fields = leavesOf(others, (value) => !Array.isArray(value))
    .map(fieldOf)
    .filter((field) => field.path.length > 1);
  // A GraphQL query may declare a variable that the first page's request leaves out.
  const query = valueAt(request.body, "query");
  const declared = [...(typeof query === "string" ? query : "").matchAll(/\$(\w+)\s*:/g)].map(([, name]) =>
    fieldOf({ path: ["body", "variables", name], value: undefined }),
  );
  return [
    ...fields,
    ...declared,
    ...(numbered < 0 ? [] : [{ path: ["path", numbered], name: "page", value: path[numbered] }]),
  ];
}

/**
 * The fields of a reply that describe its list: those beside it and its ancestors, and in wrappers such as `meta`. The
 * nearest come first.
 * @type {(data: unknown, items: Step[]) => Field[]}
 */
export function replyFields(data, items) {
  const sharedSteps = (/** @type {Step[]} */ path) =>
    [...path, undefined].findIndex((step, at) => step !== items[at] || step === undefined);
  /** @type {(value: object, path: Step[]) => boolean} */
  const enters = (value, path) => {
    const own = path.slice(sharedSteps(path));
    return own.length === 0
      ? path.length < items.length
      : !Array.isArray(value) && own.length <= 3 && WRAPPER.test(String(own[0]));
  };
  const links = valueAt(data, "links");
  const related = Array.isArray(links)
    ? links.map((link) => ({ path: ["links", String(link?.rel)], value: link?.href }))
    : [];
  return [...leavesOf(data, enters), ...related].map(fieldOf).sort((a, b) => sharedSteps(b.path) - sharedSteps(a.path));
}

/**
 * The address of a next page. A server behind a proxy may name its inner host, so the request's own origin is kept.
 * @type {(link: string, request: PlanRequest) => PlanRequest}
 */
function following(link, request) {
  const [to, from] = [new URL(link, request.url), new URL(request.url)];
  return { ...request, url: to.pathname === from.pathname ? from.origin + to.pathname + to.search : to.href };
}

/** @type {(exchange: Exchange, plan: ListPlan, fields: Field[], hasPages: boolean) => number | undefined} */
function totalOf({ data, headers, items }, plan, fields, hasPages) {
  const nameOf = (/** @type {Field} */ { name, path }) => (name === "value" ? snakeCase(path.at(-2)) : name);
  const isLikely = hasPages || USUAL_PAGE_SIZES.includes(items.length) || items.length === 0;
  const stated = [
    plan.total === undefined ? undefined : valueAt(data, plan.total),
    headers.get("x-total-count") ?? headers.get("x-total") ?? headers.get("x-wp-total"),
    ...fields.filter((field) => TOTAL.test(field.name)).map((field) => field.value),
    ...LOOSE_TOTALS.map((name) => fields.find((field) => isLikely && nameOf(field) === name)?.value),
  ].find(isCount);
  return stated === undefined ? undefined : Number(stated);
}

/**
 * The requests for a cursor that the reply gives. Returns undefined if the reply has no field for one.
 * @type {(exchange: Exchange, fields: Field[], sent: Field[]) => PlanRequest[] | undefined}
 */
function cursorRequests({ request }, fields, sent) {
  const isNext = (/** @type {Field} */ { path, value }) =>
    typeof value !== "boolean" &&
    /(^|_)next(_|$)/.test(snakeCase(path.slice(-2).join("_"))) &&
    !/^(has|is)/i.test(String(path.at(-1)));
  const isCursor = (/** @type {Field} */ { name, value }) =>
    CURSOR.test(name) || name === "end_cursor" || (name === "offset" && typeof value === "string" && !isCount(value));
  const candidates = [...fields.filter(isNext), ...fields.filter(isCursor)];
  const given = candidates.filter(
    ({ value }) =>
      value &&
      value !== -1 &&
      value !== "0" &&
      !sent.some((field) => CURSOR.test(field.name) && String(field.value) === String(value)),
  );
  const link = given.find(({ value }) => /^(https?:\/\/|\/[\w.-]+[/?]|\?\w)/.test(value));
  if (link) return [following(link.value, request)];
  if (given.length === 0) return candidates.length ? [] : undefined;

  const [{ path, name, value }] = given;
  const key = String(path.at(-1));
  const stem = key.replace(/^next[-_]?(.)/i, (_, letter) => letter.toLowerCase());
  const isPosition = isCount(value) && (name === "next" || PAGE.test(snakeCase(stem)) || OFFSET.test(snakeCase(stem)));
  const known =
    sent.find((field) => field.name === snakeCase(stem)) ??
    sent.find((field) => (isPosition && (PAGE.test(field.name) || OFFSET.test(field.name))) || CURSOR.test(field.name));
  const guesses =
    name === "next"
      ? isPosition
        ? ["page", "offset", "cursor"]
        : ["cursor", "after", "next"]
      : name === "end_cursor"
        ? ["after", "cursor"]
        : [stem, key];
  const parameters = known ? [known.path] : [...new Set(guesses)].map((guess) => [...placeOf(request, sent), guess]);
  return parameters.map((parameter) => withParameter(request, parameter, value));
}

/**
 * Where a request would take a new parameter: beside its page size, or else with its other parameters.
 * @type {(request: PlanRequest, sent: Field[]) => Step[]}
 */
function placeOf({ body, form }, sent) {
  const size = sent.find((field) => SIZE.test(field.name));
  if (size) return size.path.slice(0, -1);
  return form ? ["form"] : !isRecord(body) ? ["query"] : "variables" in body ? ["body", "variables"] : ["body"];
}

/**
 * The request's page number or offset. If it has none, the reply may still say which it would be.
 * @type {(exchange: Exchange, plan: ListPlan, fields: Field[], sent: Field[]) => {path: Step[], value: any, isOffset: boolean} | undefined}
 */
function counterOf({ request }, { paging }, fields, sent) {
  if (paging && paging.from === undefined) {
    const [path, isOffset] = [stepsOf(paging.parameter), paging.counts === "items"];
    return { path, isOffset, value: valueAt(parametersOf(request), path) ?? paging.start ?? Number(!isOffset) };
  }
  // A large `from` or `start` is a time.
  const isCounter = (/** @type {Field} */ { name, value }) =>
    (PAGE.test(name) || OFFSET.test(name)) && isCount(value) && value < 1e7;
  const own = sent.find((field) => isCounter(field) && field.name !== "number");
  const echoed = fields.find(
    (field) => isCounter(field) && (field.name !== "number" || fields.some(({ name }) => PAGE_COUNT.test(name))),
  );
  const field = own ?? echoed;
  if (!field) return undefined;
  const name = /^(current|cur|number)/.test(field.name) ? "page" : String(field.path.at(-1));
  return {
    path: own ? own.path : [...placeOf(request, sent), name],
    value: field.value,
    isOffset: OFFSET.test(field.name),
  };
}

/** @type {(exchange: Exchange, plan: ListPlan) => Continuation} */
export function continuationOf(exchange, plan) {
  const { request, data, headers, items, pageSize } = exchange;
  const [fields, sent] = [replyFields(data, stepsOf(plan.items ?? [])), requestFields(request)];
  const counter = counterOf(exchange, plan, fields, sent);
  const flag = fields.find(
    ({ name, value }) =>
      (HAS_MORE.test(name) && /^(true|false|0|1)$/.test(value)) || (IS_LAST.test(name) && typeof value === "boolean"),
  );
  const hasMore = flag && /^(true|1)$/.test(flag.value) === HAS_MORE.test(flag.name);

  const { paging } = plan;
  const links = headers.get("link") ?? "";
  const linked = /<([^>]+)>[^,<]*\brel="?[\w ]*\bnext\b/i.exec(links)?.[1];
  const cursor = paging?.from === undefined ? undefined : valueAt(data, paging.from);
  let requests = cursorRequests(exchange, fields, sent);
  if (paging?.from !== undefined) requests = cursor ? [withParameter(request, stepsOf(paging.parameter), cursor)] : [];
  else if (linked) requests = [following(linked, request)];
  else if (/rel="?(prev|first)/i.test(links)) requests = [];

  const size = [...fields, ...sent].find(
    ({ name, value }) => SIZE.test(name) && name !== "count" && isCount(value),
  )?.value;
  const total = totalOf(exchange, plan, fields, Boolean(counter || flag || requests || size));
  const hasCursor = sent.some(({ name, value }) => CURSOR.test(name) && value && !/^[0*]$/.test(value));
  const isFirst = !hasCursor && (!counter || Number(counter.value) <= Number(!counter.isOffset));
  const isShort = items.length === 0 || items.length < (pageSize ?? Number(size));
  const outcome = (/** @type {PlanRequest[]} */ found, isStated = found.length > 0) => ({
    requests: plan.next === false ? [] : found,
    isStated: isStated && plan.next !== false,
    isFirst,
    total,
  });
  if (hasMore === false) return outcome([]);
  // A cursor that is the last item's id never runs out, so only a full page suggests another.
  if (stepsOf(paging?.from ?? []).includes(-1))
    return outcome(hasMore || !isShort ? (requests ?? []) : [], Boolean(hasMore));
  if (requests && (requests.length || !hasMore)) return outcome(requests);

  const place = placeOf(request, sent);
  if (!counter) {
    const lastId = valueAt(items, [-1, "id"]);
    const guesses = [["page", 2], ["offset", items.length], ...(lastId ? [["starting_after", lastId]] : [])];
    const after = sent.find(({ name }) => name === "starting_after");
    if (after && hasMore) return outcome([withParameter(request, after.path, lastId)]);
    const isCut = hasMore || (pageSize === undefined && Number(total) > items.length);
    return outcome(isCut ? guesses.map(([name, value]) => withParameter(request, [...place, name], value)) : []);
  }
  const value = Number(counter.value) + (counter.isOffset ? items.length : 1);
  const pageCount = fields.find((field) => PAGE_COUNT.test(field.name) && isCount(field.value))?.value;
  const countsFromZero = exchange.countsFromZero ?? Number(counter.value) === 0;
  const byCount = pageCount === undefined ? undefined : value + Number(countsFromZero) <= pageCount;
  const isStated = hasMore ?? (counter.isOffset && total !== undefined ? value < total : byCount);
  const goesOn = isStated ?? (!isShort || (pageSize === undefined && isFirst && Number(total) > items.length));
  const next = withParameter(request, counter.path, typeof counter.value === "string" ? String(value) : value);
  return { ...outcome(goesOn && items.length ? [next] : [], Boolean(isStated)), countsFromZero };
}
