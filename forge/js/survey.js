// Opens an address and gathers all that the forge can learn of it. It sends nothing but GET, and presses nothing.
import { groupsOf, keyOf, present } from "./common.js";
import { authorized, hasOtherSecrets } from "./credentials.js";
import { apiOrigin } from "./data/api.js";
import { credentialsOf, endpointsOf, exchangesOf, succeeded } from "./data/calls.js";
import { feedStrategy } from "./data/feed.js";
import { dataStrategies, documentOrigin, linkedOrigin, linkedThings, stateOrigin } from "./data/strategies.js";
import { listStrategies } from "./dom/lists.js";
import { tableStrategies } from "./dom/tables.js";
import { treeOf } from "./dom/tree.js";
import { openWithLogin, unseen, withoutLogins } from "./draft/helpers.js";
import { facts, isData, lengthWithoutCookies, scrollToEnd, stateNames } from "./page/facts.js";
import { snapshot } from "./page/snapshot.js";
import { documentJudge, pageJudge } from "./rank.js";
import { keptBy, parsedOrText, secretsIn } from "./secrets.js";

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

const NOTHING = { title: "", state: [], linked: [], feeds: [], calls: [], forms: [], strategies: [], secrets: [] };
const SIGN_IN = /\b(sign|log)[ _-]?(in|on)\b|anmelden|connexion|登录|登入|ログイン/i;
/** The length of main text under which a page has nothing to show but its form. */
const SPARSE = 600;
const MOST_STATES = 8;
const MOST_PROBES = 3;
/** How long to wait for the network to go idle: after the page loads, and after it is scrolled. */
const LOAD_TIMEOUT_MS = 6000;
const SCROLL_TIMEOUT_MS = 4000;
const NETWORK_IDLE_MS = 500;
const FEED_TIMEOUT_MS = 5000;
/** A call needs cookies if, without them, its reply shrinks below this share of its length. */
const MIN_ANONYMOUS_SHARE = 0.7;

/**
 * An address that is itself JSON or XML. It is fetched, since a browser wraps it, or saves it as a file.
 * @param {Page} page
 * @param {string[]} urls
 * @param {Credentials} credentials
 * @returns {Promise<Partial<Survey>>}
 */
async function surveyData(page, urls, credentials) {
  const address = authorized(urls[0], credentials);
  const text = await page.fetch(address, { responseType: "text" });
  const judge = documentJudge(text.length);
  if (/^\s*</.test(text)) {
    const feed = feedStrategy(urls, { xml: text, root: await page.xml(text) }, judge, credentials);
    return { title: feed?.title ?? "", strategies: present([feed]) };
  }
  // Only `fetch` keeps the last digits of a long integer.
  const parsed = parsedOrText(text);
  if (typeof parsed !== "object") return {};
  const data = /[:,[]\s*-?\d{16}/.test(text) ? await page.fetch(address) : parsed;
  return {
    state: [{ key: keyOf("state", "body"), name: "body", data }],
    strategies: dataStrategies(documentOrigin(urls, data, credentials), judge),
    secrets: secretsIn(data).map((it) => it.value),
  };
}

/**
 * Marks the calls that need the page's cookies. A browser does not say, so a GET is tried without them.
 * @param {Page} page
 * @param {Endpoint[]} endpoints
 * @param {string} url
 */
async function markCookieUse(page, endpoints, url) {
  const siteOf = (/** @type {string} */ it) => new URL(it).hostname.split(".").slice(-2).join(".");
  const lengthOf = (/** @type {Endpoint} */ it) => JSON.stringify(it.pages[0].reply).length;
  const own = endpoints.filter(
    ({ pages: [it] }) => siteOf(it.url) === siteOf(url) && it.reply instanceof Object && !it.auth.length,
  );
  for (const [index, endpoint] of own.sort((a, b) => lengthOf(b) - lengthOf(a)).entries()) {
    const [{ method, url, headers }] = endpoint.pages;
    if (method !== "GET") endpoint.needsCookie = true;
    else if (index < MOST_PROBES) {
      endpoint.needsCookie =
        (await page.eval(lengthWithoutCookies, url, headers)) < lengthOf(endpoint) * MIN_ANONYMOUS_SHARE;
    }
  }
}

/**
 * @param {Page} page
 * @param {string} asked
 * @param {boolean} isLive
 * @param {Credentials} credentials
 * @returns {Promise<Partial<Survey>>}
 */
async function surveyPage(page, asked, isLive, credentials) {
  if (isLive) {
    await page.waitForNetwork(LOAD_TIMEOUT_MS, NETWORK_IDLE_MS);
    await page.eval(scrollToEnd).catch(() => {});
    await page.waitForNetwork(SCROLL_TIMEOUT_MS, NETWORK_IDLE_MS);
  }
  const told = await page.eval(facts);
  const { title, framework, linkedData, forms, heading, hasPassword, named, lang } = told;
  const { url, base, feeds } = withoutLogins({ url: told.url, base: told.base, feeds: told.feeds });
  const urls = [asked, url];
  const tree = treeOf(await page.eval(snapshot, unseen, isLive), { base, lang });
  const judge = pageJudge(tree);

  const state = [];
  for (const name of (await page.eval(stateNames, isLive)).slice(0, MOST_STATES)) {
    const data = await page.ssrState(name).catch(() => null);
    if (data instanceof Object) state.push({ key: keyOf("state", name), name, data });
  }
  const things = linkedThings(linkedData.map(parsedOrText));
  const exchanges = isLive ? await exchangesOf(page) : [];
  const endpoints = endpointsOf(exchanges, url);
  const kept = await keptBy(page, isLive);
  if (kept.cookies.length) await markCookieUse(page, endpoints, url);
  const places = { ...named, ...kept.places, state: Object.fromEntries(state.map((it) => [it.name, it.data])) };
  const calls = endpoints.map((it) => ({ ...it, credentials: credentialsOf(it, exchanges, { ...kept, places }) }));

  // A page may name any address as its feed. Only its own host's is read.
  const own = feeds.filter((it) => URL.parse(it)?.host === new URL(url).host);
  const feed = own.find((it) => !/comments/.test(it) && !hasOtherSecrets(it, credentials));
  const xml =
    feed &&
    (await page
      .fetch(authorized(feed, credentials), { responseType: "text", signal: AbortSignal.timeout(FEED_TIMEOUT_MS) })
      .catch(() => ""));
  const origins = [
    ...endpoints.filter(({ pages: [it] }) => succeeded(it)).map((it) => apiOrigin(urls, it, credentials)),
    ...state.map(({ name, data }) => stateOrigin(urls, name, data, credentials)),
    ...things.filter((it) => it.type !== "BreadcrumbList").map(({ type, all }) => linkedOrigin(urls, type, all)),
  ];
  const tables = tableStrategies(tree, urls, judge.total);
  const isSignIn = SIGN_IN.test(`${title} ${heading} ${new URL(url).pathname}`);
  const hasMoved = new URL(url).pathname !== new URL(asked).pathname;
  const isWall = (hasPassword && isSignIn && judge.total < SPARSE) || (hasMoved && SIGN_IN.test(new URL(url).pathname));
  const sent = exchanges.map((it) => secretsIn([it.input, it.reply]));
  return {
    url,
    title,
    framework,
    login: isWall ? "required" : calls.some((it) => it.credentials.length) ? "used" : undefined,
    state,
    linked: things.map(({ type, all }) => ({
      key: keyOf("ld", type),
      name: type,
      data: all.length > 1 ? all : all[0],
    })),
    feeds,
    calls,
    forms: groupsOf(
      forms.filter((it) => it.fields.length),
      formIdentity,
    ).map(([it]) => ({ key: keyOf("form", formIdentity(it)), ...it })),
    strategies: [
      ...origins.filter((it) => it.entries.length).flatMap((it) => dataStrategies(it, judge)),
      ...present([
        feed && xml
          ? feedStrategy([feed], { xml, root: await page.xml(xml).catch(() => null) }, judge, credentials)
          : undefined,
      ]),
      ...tables.strategies,
      ...listStrategies(tree, urls, judge.total, tables.tables),
    ],
    secrets: [
      ...kept.values,
      ...[secretsIn(named), ...state.map((it) => secretsIn(it.data)), ...sent].flat().map((it) => it.value),
    ],
  };
}

/** A form that each item of a list repeats is one form. @param {ReturnType<typeof facts>["forms"][0]} form */
const formIdentity = ({ method, fields }) => `${method} ${fields.map((it) => it.name)}`;

/**
 * @param {Page} page
 * @param {string} url With no user or password.
 * @param {boolean} isLive
 * @param {Credentials} credentials
 * @returns {Promise<Survey>}
 */
export async function survey(page, url, isLive, credentials) {
  const opening = credentials.login ? openWithLogin(page, url, credentials.login.value) : page.nav(url);
  // A browser fails to open what it takes for a download. If the fault is the network's, `fetch` will meet it too.
  const opened = await opening.catch((error) =>
    isLive && error.code === "network" ? undefined : Promise.reject(error),
  );
  const { url: reached, status } = withoutLogins(opened ?? { url, status: 200 });
  const isRefused = status !== null && status >= 400;
  const holdsData = !opened || (await page.eval(isData, isLive));
  /** @type {Partial<Survey>} */
  let found = {};
  if (!holdsData) found = await surveyPage(page, url, isLive, credentials);
  else if (!isRefused) found = await surveyData(page, [url, reached], credentials);
  const login = status === 401 ? "required" : found.login;
  const all = { ...NOTHING, url: reached, status, ...found, login };
  // The lists on an error page or a sign-in page are not what was asked for.
  return isRefused || login === "required" ? { ...all, strategies: [] } : all;
}
