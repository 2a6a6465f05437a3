// Opens a URL and gathers all that the forge can learn about it. It sends only GET requests, and clicks nothing.
import { groupsOf, nonNull, stableKey } from "./common.js";
import { hasOtherSecrets, urlToFetch } from "./credentials.js";
import { apiSource } from "./data/api.js";
import { credentialSources, endpointsOf, exchangesOf, succeeded } from "./data/calls.js";
import { feedStrategy } from "./data/feed.js";
import { dataStrategies, documentSource, jsonLdByType, jsonLdSource, stateSource } from "./data/strategies.js";
import { listStrategies } from "./dom/lists.js";
import { tableStrategies } from "./dom/tables.js";
import { treeOf } from "./dom/tree.js";
import { openWithLogin, unseen, withoutLogins } from "./draft/helpers.js";
import { facts, isData, lengthWithoutCookies, scrollToEnd, stateNames } from "./page/facts.js";
import { snapshot } from "./page/snapshot.js";
import { documentScorer, pageScorer } from "./rank.js";
import { parsedOrText, secretsIn, storedCredentials } from "./secrets.js";

/** @import { Page } from "../../stdlib/tap.js" */
/** @import { Credentials } from "./credentials.js" */
/** @import { Endpoint } from "./data/calls.js" */
/** @import { Strategy } from "./types.js" */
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
 * @property {string[]} secrets
 */

const EMPTY_SURVEY = { title: "", state: [], linked: [], feeds: [], calls: [], forms: [], strategies: [], secrets: [] };
const SIGN_IN = /\b(sign|log)[ _-]?(in|on)\b|anmelden|connexion|登录|登入|ログイン/i;
/** A page with a sign-in form and less main text than this is a login wall. */
const MAX_LOGIN_PAGE_TEXT = 600;
const MAX_STATES = 8;
const MAX_COOKIE_PROBES = 3;
/** How long to wait for the network to go idle: after the page loads, and after it is scrolled. */
const LOAD_TIMEOUT_MS = 6000;
const SCROLL_TIMEOUT_MS = 4000;
const NETWORK_IDLE_MS = 500;
const FEED_TIMEOUT_MS = 5000;
/** A call needs cookies if, without them, its reply shrinks below this share of its length. */
const MIN_ANONYMOUS_SHARE = 0.7;

/**
 * Surveys a URL that is itself JSON or XML. It is fetched, since a browser would wrap it in HTML or download it.
 * @param {Page} page
 * @param {string[]} urls
 * @param {Credentials} credentials
 * @returns {Promise<Partial<Survey>>}
 */
async function surveyData(page, urls, credentials) {
  const address = urlToFetch(urls[0], credentials);
  const text = await page.fetch(address, { responseType: "text" });
  const scorer = documentScorer(text.length);
  if (/^\s*</.test(text)) {
    const feed = feedStrategy(urls, { xml: text, root: await page.xml(text) }, scorer, credentials);
    return { title: feed?.title ?? "", strategies: nonNull([feed]) };
  }
  // Only `fetch` keeps the last digits of a long integer.
  const parsed = parsedOrText(text);
  if (typeof parsed !== "object") return {};
  const data = /[:,[]\s*-?\d{16}/.test(text) ? await page.fetch(address) : parsed;
  return {
    state: [{ key: stableKey("state", "body"), name: "body", data }],
    strategies: dataStrategies(documentSource(urls, data, credentials), scorer),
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
 * Surveys the HTML page that is open: its embedded data, API calls, feeds, forms, tables and lists.
 * @param {Page} page
 * @param {string} requestedUrl
 * @param {boolean} isBrowser
 * @param {Credentials} credentials
 * @returns {Promise<Partial<Survey>>}
 */
async function surveyPage(page, requestedUrl, isBrowser, credentials) {
  if (isBrowser) {
    await page.waitForNetwork(LOAD_TIMEOUT_MS, NETWORK_IDLE_MS);
    await page.eval(scrollToEnd).catch(() => {});
    await page.waitForNetwork(SCROLL_TIMEOUT_MS, NETWORK_IDLE_MS);
  }
  const pageFacts = await page.eval(facts);
  const { title, framework, linkedData, forms, heading, hasPassword, named, lang } = pageFacts;
  const { url, base, feeds } = withoutLogins({ url: pageFacts.url, base: pageFacts.base, feeds: pageFacts.feeds });
  const urls = [requestedUrl, url];
  const tree = treeOf(await page.eval(snapshot, unseen, isBrowser), { base, lang });
  const scorer = pageScorer(tree);

  const state = [];
  for (const name of (await page.eval(stateNames, isBrowser)).slice(0, MAX_STATES)) {
    const data = await page.ssrState(name).catch(() => null);
    if (data instanceof Object) state.push({ key: stableKey("state", name), name, data });
  }
  const things = jsonLdByType(linkedData.map(parsedOrText));
  const exchanges = isBrowser ? await exchangesOf(page) : [];
  const endpoints = endpointsOf(exchanges, url);
  const stored = await storedCredentials(page, isBrowser);
  if (stored.cookies.length) await markCookieUse(page, endpoints, url);
  const places = {
    ...named,
    ...stored.places,
    state: Object.fromEntries(state.map((entry) => [entry.name, entry.data])),
  };
  const calls = endpoints.map((endpoint) => ({
    ...endpoint,
    credentials: credentialSources(endpoint, exchanges, { ...stored, places }),
  }));

  // A page may name any address as its feed. Only its own host's is read.
  const sameHostFeeds = feeds.filter((href) => URL.parse(href)?.host === new URL(url).host);
  const feed = sameHostFeeds.find((href) => !/comments/.test(href) && !hasOtherSecrets(href, credentials));
  const xml =
    feed &&
    (await page
      .fetch(urlToFetch(feed, credentials), { responseType: "text", signal: AbortSignal.timeout(FEED_TIMEOUT_MS) })
      .catch(() => ""));
  const sources = [
    ...endpoints
      .filter(({ pages: [first] }) => succeeded(first))
      .map((endpoint) => apiSource(urls, endpoint, credentials)),
    ...state.map(({ name, data }) => stateSource(urls, name, data, credentials)),
    ...things.filter((thing) => thing.type !== "BreadcrumbList").map(({ type, all }) => jsonLdSource(urls, type, all)),
  ];
  const tables = tableStrategies(tree, urls, scorer.total);
  const isSignIn = SIGN_IN.test(`${title} ${heading} ${new URL(url).pathname}`);
  const wasRedirected = new URL(url).pathname !== new URL(requestedUrl).pathname;
  const isLoginWall =
    (hasPassword && isSignIn && scorer.total < MAX_LOGIN_PAGE_TEXT) ||
    (wasRedirected && SIGN_IN.test(new URL(url).pathname));
  const sent = exchanges.map((exchange) => secretsIn([exchange.input, exchange.reply]));
  return {
    url,
    title,
    framework,
    login: isLoginWall ? "required" : calls.some((call) => call.credentials.length) ? "used" : undefined,
    state,
    linked: things.map(({ type, all }) => ({
      key: stableKey("ld", type),
      name: type,
      data: all.length > 1 ? all : all[0],
    })),
    feeds,
    calls,
    forms: groupsOf(
      forms.filter((form) => form.fields.length),
      formIdentity,
    ).map(([form]) => ({ key: stableKey("form", formIdentity(form)), ...form })),
    strategies: [
      ...sources.filter((source) => source.entryPoints.length).flatMap((source) => dataStrategies(source, scorer)),
      ...nonNull([
        feed && xml
          ? feedStrategy([feed], { xml, root: await page.xml(xml).catch(() => null) }, scorer, credentials)
          : undefined,
      ]),
      ...tables.strategies,
      ...listStrategies(tree, urls, scorer.total, tables.tables),
    ],
    secrets: [
      ...stored.values,
      ...[secretsIn(named), ...state.map((entry) => secretsIn(entry.data)), ...sent]
        .flat()
        .map((secret) => secret.value),
    ],
  };
}

/**
 * Identifies a form by its method and fields, so that one repeated in each item of a list is reported once.
 * @param {ReturnType<typeof facts>["forms"][0]} form
 */
const formIdentity = ({ method, fields }) => `${method} ${fields.map((field) => field.name)}`;

/**
 * @param {Page} page
 * @param {string} url With no user or password.
 * @param {boolean} isBrowser
 * @param {Credentials} credentials
 * @returns {Promise<Survey>}
 */
export async function survey(page, url, isBrowser, credentials) {
  const navigation = credentials.login ? openWithLogin(page, url, credentials.login.value) : page.nav(url);
  // A browser fails to open what it takes for a download. If the fault is the network's, `fetch` will meet it too.
  const opened = await navigation.catch((error) =>
    isBrowser && error.code === "network" ? undefined : Promise.reject(error),
  );
  const { url: reached, status } = withoutLogins(opened ?? { url, status: 200 });
  const isRefused = status !== null && status >= 400;
  const holdsData = !opened || (await page.eval(isData, isBrowser));
  /** @type {Partial<Survey>} */
  let found = {};
  if (!holdsData) found = await surveyPage(page, url, isBrowser, credentials);
  else if (!isRefused) found = await surveyData(page, [url, reached], credentials);
  const login = status === 401 ? "required" : found.login;
  const all = { ...EMPTY_SURVEY, url: reached, status, ...found, login };
  // The lists on an error page or a sign-in page are not what was asked for.
  return isRefused || login === "required" ? { ...all, strategies: [] } : all;
}
