// Opens a URL, gathers all that the forge can learn about it, and proposes the lists that it holds.
import { linkedThings } from "../../stdlib/plans/data.js";
import { queryOf } from "../../stdlib/plans/in-page.js";
import { argumentsIn, withoutLogins } from "../../stdlib/plans/template.js";
import { addressTemplate } from "./arguments.js";
import { groupsOf, nonNull, stableKey, topBy } from "./common.js";
import { compareWithShown } from "./compare.js";
import { hasOtherSecrets, urlToFetch } from "./credentials.js";
import { apiSource } from "./data/api.js";
import { credentialSources, endpointsOf, exchangesOf, succeeded } from "./data/calls.js";
import { feedStrategy } from "./data/feed.js";
import { dataStrategies, documentSource, embeddedSource } from "./data/strategies.js";
import { repeatedLists } from "./dom/lists.js";
import { tableLists } from "./dom/tables.js";
import { treeOf } from "./dom/tree.js";
import { facts, isData, lengthWithoutCookies, stateNames } from "./page/facts.js";
import { snapshot } from "./page/snapshot.js";
import { documentScorer, pageScorer } from "./rank.js";
import { parsedOrText, secretsIn, storedCredentials } from "./secrets.js";

/** @import { Page } from "../../stdlib/tap.js" */
/** @import { Argument } from "./arguments.js" */
/** @import { Endpoint } from "./data/calls.js" */
/** @import { DataSource, Origin } from "./data/strategies.js" */
/** @import { Strategy, Tree } from "./types.js" */
/** @import { Visit } from "./visit.js" */
/**
 * @typedef {object} Question What the user asked.
 * @property {string} url With no user or password.
 * @property {string[]} others
 * @property {Argument[]} marked
 * @property {Record<string, string>} examples
 * @property {string} [template] The address with its placeholders, where a plan has that already.
 * @property {boolean} [hasAllArguments] Whether no other parameter is to become an argument.
 */
/**
 * @typedef {object} Survey
 * @property {string} url
 * @property {number | null} status
 * @property {string} title
 * @property {string | null} [framework]
 * @property {"required" | "used"} [login]
 * @property {{key: string, name: string, data: unknown}[]} state
 * @property {{key: string, name: string, data: unknown}[]} linked
 * @property {string[]} feeds
 * @property {(Endpoint & {credentials: string[]})[]} calls
 * @property {(ReturnType<typeof facts>["forms"][0] & {key: string})[]} forms
 * @property {Strategy[]} strategies
 * @property {Argument[]} args
 * @property {(origin: Origin) => DataSource[]} dataSources
 * @property {{tree: Tree, weight: number, things: any[], properties: Record<string, string>, frames: string[]}} [page] Absent
 *   where the address is itself data. `weight` is that of all its text.
 * @property {string[]} secrets
 */

const EMPTY_SURVEY = { title: "", state: [], linked: [], feeds: [], calls: [], forms: [], strategies: [], secrets: [] };
const SIGN_IN = /\b(sign|log)[ _-]?(in|on)\b|anmelden|connexion|登录|登入|ログイン/i;
/** A page with a sign-in form and less main text than this is a login wall. */
const MAX_LOGIN_PAGE_TEXT = 600;
const MAX_STATES = 8;
const MAX_COOKIE_PROBES = 3;
const FEED_TIMEOUT_MS = 5000;
/** A call needs cookies if, without them, its reply shrinks below this share of its length. */
const MIN_ANONYMOUS_SHARE = 0.7;

/**
 * The page that the user named, with the arguments that a list or a record would take.
 * @type {(visit: Visit, question: Question, reached: string, isRecord: boolean) => Origin}
 */
export function originOf({ credentials, route }, { url, others, marked, ...known }, reached, isRecord) {
  const entered = marked.filter(({ name }) => argumentsIn([route?.steps, known.template]).includes(name));
  const { template, args } = addressTemplate(url, {
    marked: marked.filter((it) => !entered.includes(it)),
    others,
    isRecord: isRecord || Boolean(known.hasAllArguments),
    credentials,
  });
  const login = credentials.login && `{{${credentials.login.argument}}}`;
  return {
    page: { url: known.template ?? template, login, steps: route?.steps },
    urls: [url, reached],
    args: [...entered, ...args],
    credentials,
  };
}

/**
 * Surveys a URL that is itself JSON or XML. It is fetched, since a browser would wrap it in HTML or download it.
 * @type {(visit: Visit, origin: Origin) => Promise<Partial<Survey>>}
 */
async function surveyData({ page, credentials }, origin) {
  const address = urlToFetch(origin.urls[0], credentials);
  const text = await page.fetch(address, { responseType: "text" });
  const scorer = documentScorer(text.length);
  if (/^\s*</.test(text)) {
    const source = { login: origin.page.login, request: { url: origin.page.url } };
    const feed = feedStrategy({ source, urls: origin.urls }, await page.xml(text), scorer);
    return { title: feed?.title ?? "", strategies: nonNull([feed]) };
  }
  // Only `fetch` keeps the last digits of a long integer.
  const parsed = parsedOrText(text);
  if (typeof parsed !== "object") return {};
  const data = /[:,[]\s*-?\d{16}/.test(text) ? await page.fetch(address) : parsed;
  return {
    state: [{ key: stableKey("state", "body"), name: "body", data }],
    strategies: dataStrategies(documentSource(origin, data), scorer),
    dataSources: (/** @type {Origin} */ own) => [documentSource(own, data)],
    secrets: secretsIn(data).map((secret) => secret.value),
  };
}

/**
 * Marks the calls that need the page's cookies. A browser does not say, so a GET is tried without them.
 * @param {Page} page
 * @param {Endpoint[]} endpoints
 * @param {string} url
 */
async function markCookieUse(page, endpoints, url) {
  const siteOf = (/** @type {string} */ address) => new URL(address).hostname.split(".").slice(-2).join(".");
  const lengthOf = (/** @type {Endpoint} */ endpoint) => JSON.stringify(endpoint.pages[0].reply).length;
  const sameSite = endpoints.filter(
    ({ pages: [first] }) => siteOf(first.url) === siteOf(url) && first.reply instanceof Object && !first.auth.length,
  );
  for (const [index, endpoint] of sameSite.sort((a, b) => lengthOf(b) - lengthOf(a)).entries()) {
    const [{ method, url, headers }] = endpoint.pages;
    if (method !== "GET") endpoint.needsCookie = true;
    else if (index < MAX_COOKIE_PROBES) {
      endpoint.needsCookie =
        (await page.eval(lengthWithoutCookies, url, headers)) < lengthOf(endpoint) * MIN_ANONYMOUS_SHARE;
    }
  }
}

/**
 * The strategies that read the page's elements, the best first.
 * @type {(tree: Tree, weight: number, origin: Origin, scrolls: boolean) => Strategy[]}
 */
function elementStrategies(tree, weight, { page, urls }, scrolls) {
  const { lists, tables } = tableLists(tree, weight);
  const all = [...lists, ...repeatedLists(tree, weight, tables)];
  return topBy(all, all.length, (list) => list.score).map(({ source, ...list }) => {
    const where = source.table ?? source.items ?? "";
    const parts = nonNull(list.dom.scopes.flatMap((scope) => scope.nodes.slice(0, 1)));
    const deep = parts.some(({ index, end }) => tree.nodes.slice(index, end).some((node) => node.isDeep));
    const sources = [{ ...page, deep: deep || undefined, ...source, scrolls: scrolls || undefined }];
    return { ...list, key: stableKey("dom", where), kind: "dom", where, sources, urls };
  });
}

/**
 * The strategy for a feed that the page names. A page may name any address, so only its own host's is read. A feed takes
 * none of the page's arguments, so it is no answer to a search.
 * @type {(visit: Visit, origin: Origin, feeds: string[], scorer: import("./rank.js").Scorer) => Promise<Strategy[]>}
 */
async function advertisedFeed({ page, credentials }, origin, feeds, scorer) {
  const isUsable = (/** @type {string} */ href) =>
    URL.parse(href)?.host === new URL(origin.urls[1]).host &&
    !/comments/.test(href) &&
    !hasOtherSecrets(href, credentials);
  const url = origin.args.every(({ isSecret }) => isSecret) && feeds.find(isUsable);
  if (!url) return [];
  const reply = page.fetch(urlToFetch(url, credentials), {
    responseType: "text",
    signal: AbortSignal.timeout(FEED_TIMEOUT_MS),
  });
  const root = await reply.then(page.xml).catch(() => null);
  const { template } = addressTemplate(url, { marked: [], others: [], isRecord: true, credentials });
  return nonNull([
    feedStrategy({ source: { login: origin.page.login, request: { url: template } }, urls: [url] }, root, scorer),
  ]);
}

/**
 * The page's API calls, each with the source of its credentials, and the credentials that the page was seen to hold.
 * @param {Visit} visit
 * @param {{url: string, loaded: Set<number>, places: object}} seen `places` may hold tokens too.
 */
async function callsOf({ page, isBrowser }, { url, loaded, places }) {
  const exchanges = isBrowser ? await exchangesOf(page) : [];
  const endpoints = endpointsOf(exchanges, url, loaded);
  const stored = await storedCredentials(page, isBrowser);
  if (stored.cookies.length) await markCookieUse(page, endpoints, url);
  const everywhere = { ...stored, places: { ...places, ...stored.places } };
  const sent = exchanges.flatMap((exchange) => secretsIn([exchange.input, exchange.reply]));
  return {
    calls: endpoints.map((endpoint) => ({
      ...endpoint,
      credentials: credentialSources(endpoint, exchanges, everywhere),
    })),
    secrets: [...stored.values, ...[...secretsIn(places), ...sent].map((secret) => secret.value)],
  };
}

/**
 * A request of our own needs none of the steps that led the page to make it. Waiting for the page's own call could give
 * one that it made before those.
 * @type {(source: DataSource) => DataSource}
 */
function withoutSteps(source) {
  const sources = source.sources.flatMap(({ steps, ...rest }) => (steps && !rest.request ? [] : rest));
  return { ...source, sources };
}

/** @type {(seen: ReturnType<typeof facts>, requested: string, weight: number) => boolean} */
function isLoginWall({ title, heading, hasPassword, url }, requested, weight) {
  const { pathname } = new URL(url);
  if (pathname !== new URL(requested).pathname && SIGN_IN.test(pathname)) return true;
  return hasPassword && SIGN_IN.test(`${title} ${heading} ${pathname}`) && weight < MAX_LOGIN_PAGE_TEXT;
}

/**
 * Surveys the HTML page that is open: its embedded data, API calls, feeds, forms, tables and lists.
 * @type {(visit: Visit, question: Question) => Promise<Partial<Survey>>}
 */
async function surveyPage(visit, question) {
  const { page, isBrowser } = visit;
  await visit.settle();
  const loaded = new Set((isBrowser ? await page.network() : []).map((call) => call.id));
  const scrolls = await visit.scroll();
  const seen = await page.eval(facts);
  const { url, base, feeds, frames } = withoutLogins({
    url: seen.url,
    base: seen.base,
    feeds: seen.feeds,
    frames: seen.frames,
  });
  const origin = originOf(visit, question, url, false);
  const tree = treeOf(await page.eval(snapshot, isBrowser), { base, lang: seen.lang });
  const scorer = pageScorer(tree);

  /** @type {Survey["state"]} */
  const state = [];
  for (const name of (await page.eval(stateNames, isBrowser)).slice(0, MAX_STATES)) {
    const data = await page.ssrState(name).catch(() => null);
    if (data instanceof Object) state.push({ key: stableKey("state", name), name, data });
  }
  const things = linkedThings(seen.linkedData);
  const linked = groupsOf(things, (thing) => thing["@type"]).map((data) => ({
    key: stableKey("ld", data[0]["@type"]),
    name: data[0]["@type"],
    data,
  }));

  const elements = elementStrategies(tree, scorer.total, origin, scrolls);
  const hasData = loaded.size + state.length + linked.length > 0;
  const more = hasData
    ? await visit.askForMore(queryOf({ ...elements[0]?.sources[0], columns: {} }, isBrowser), loaded.size > 0)
    : undefined;
  const places = { ...seen.named, state: Object.fromEntries(state.map((entry) => [entry.name, entry.data])) };
  const { calls, secrets } = await callsOf(visit, { url, loaded, places });
  const dataSources = (/** @type {Origin} */ own) =>
    [
      // A call that came only when the list was asked for more is not for its first page.
      ...calls
        .filter(
          ({ pages: [first] }) => succeeded(first) && loaded.has(first.id) && !visit.earlierCalls.includes(first.id),
        )
        .map((call) => withoutSteps(apiSource(own, call))),
      ...state.map(({ name, data }) => embeddedSource(own, "state", name, data)),
      ...linked
        .filter(({ name }) => name !== "BreadcrumbList")
        .map(({ name, data }) => embeddedSource(own, "json_ld", name, data)),
    ].filter((source) => source.sources.length && source.pages.length);
  const data = dataSources(origin).flatMap((source) => dataStrategies(source, scorer));
  const forms = groupsOf(
    seen.forms.filter((form) => form.fields.length),
    formIdentity,
  );
  return {
    url,
    title: seen.title,
    framework: seen.framework,
    login: isLoginWall(seen, question.url, scorer.total)
      ? "required"
      : calls.some((call) => call.credentials.length)
        ? "used"
        : undefined,
    state,
    linked,
    feeds,
    calls,
    forms: forms.map(([form]) => ({ key: stableKey("form", formIdentity(form)), ...form })),
    strategies: [
      ...data.map((strategy) => compareWithShown(strategy, elements[0], { ...more, scrolls })),
      ...(await advertisedFeed(visit, origin, feeds, scorer)),
      ...elements,
    ],
    secrets,
    dataSources,
    page: { tree, weight: scorer.total, things, properties: seen.properties, frames },
  };
}

/**
 * Identifies a form by its method and fields, so that one repeated in each item of a list is reported once.
 * @param {ReturnType<typeof facts>["forms"][0]} form
 */
const formIdentity = ({ method, fields }) => `${method} ${fields.map((field) => field.name)}`;

/** @type {(visit: Visit, question: Question) => Promise<Survey>} */
export async function survey(visit, question) {
  const { page, isBrowser } = visit;
  // A browser fails to open what it takes for a download. If the fault is the network's, `fetch` will meet it too.
  const opened = await visit
    .open(question.url)
    .catch((error) => (isBrowser && error.code === "network" ? undefined : Promise.reject(error)));
  const { url, status } = opened ?? { url: question.url, status: 200 };
  const origin = originOf(visit, question, url, false);
  const isRefused = status !== null && status >= 400;
  const holdsData = !opened || (await page.eval(isData, isBrowser));
  /** @type {Partial<Survey>} */
  let found = {};
  if (!holdsData) found = await surveyPage(visit, question);
  else if (!isRefused) found = await surveyData(visit, origin);
  const login = status === 401 ? "required" : found.login;
  return { ...EMPTY_SURVEY, url, status, args: origin.args, dataSources: () => [], ...found, login };
}
