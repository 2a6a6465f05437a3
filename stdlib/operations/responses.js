// The page's own API calls: their replies, and the credentials that they carry.

import { now } from "../clock.js";
import { TapError } from "../error.js";
import { parseJson } from "../json.js";
import { ops } from "../ops.js";
import { pageOrigin } from "../page/document.js";
import { hasStoredLogin, leaveToBrowser, storedPage } from "../stored-login.js";
import { callsAreIdle } from "./idle.js";
import { evaluate, isLive, lastInputTime, overrides, poll, sleep, timeoutOf } from "./primitives.js";

/** @import { ApiCall } from "../host.js" */

/** The headers that the browser adds by itself. */
const BROWSER_HEADERS = /^(sec-|user-agent$|referer$|origin$|cookie$|accept-language$)/i;
/** Milliseconds without an API call after which a page is assumed to have made all its calls. */
const IDLE_TIME = 600;
const RESPONSE_TIMEOUT = 10_000;
const CREDENTIALS_TIMEOUT = 5000;
/** How long a page that is known to send credentials is given to: while it is quiet, and in all. */
const FIRST_CREDENTIALS = { idle: 4000, timeout: 20_000 };
const BODY_TIMEOUT = 2000;

/** The ids of the calls that `waitForResponse` has already returned. */
const returnedIds = new Set();

/**
 * Returns the names of the credential headers that the page's script set on a call.
 * @param {ApiCall} call
 */
const credentialsOf = ({ credentials }) => credentials.filter((name) => !BROWSER_HEADERS.test(name));

/**
 * Returns the API calls that the page made, without the tap's. Throws on a runtime that cannot see them.
 * @param {string} what The feature that needs them, for the error message.
 */
async function pageCalls(what) {
  if (overrides("traffic")) return (await ops.op_requests()).filter((call) => !call.byTap);
  if (!isLive()) throw new TapError("unsupported", `${what} needs the page's own scripts, which do not run here`);
  const { runtime } = ops.op_capabilities();
  const hint = "Use a runtime that records them, such as --runtime chrome.";
  throw new TapError("unsupported", `${what} needs the page's requests, which the ${runtime} runtime cannot see`, hint);
}

/** @param {string | RegExp} pattern Part of a URL, where `*` is anything. */
function matcher(pattern) {
  if (pattern instanceof RegExp) return (/** @type {string} */ url) => url.search(pattern) >= 0;
  const parts = String(pattern).split("*");
  return (/** @type {string} */ url) =>
    parts.reduce((at, part) => (at < 0 || !url.includes(part, at) ? -1 : url.indexOf(part, at) + part.length), 0) >= 0;
}

/**
 * Returns each matching response once, oldest first. A response from before the last input is returned only if no newer
 * one arrives.
 * @param {string | RegExp} pattern
 * @param {{timeout?: number} | number} [options]
 */
export async function waitForResponse(pattern, options) {
  // Let a `nav` or a click that was started together with this call go first.
  await sleep(1);
  const [matches, timeout, since] = [matcher(pattern), timeoutOf(options, RESPONSE_TIMEOUT), lastInputTime()];
  /** @type {ApiCall[]} */
  let calls = [];
  const found = await poll(async () => {
    calls = await pageCalls("waitForResponse");
    const unreturned = calls.filter(
      (candidate) =>
        matches(candidate.url) && !returnedIds.has(candidate.id) && !(candidate.finished && candidate.status === null),
    );
    const isOver = async () => now() - since > 2 * IDLE_TIME && (await callsAreIdle(IDLE_TIME, 1));
    const call =
      unreturned.find((candidate) => candidate.began >= since) ??
      (unreturned.length && (await isOver()) ? unreturned[0] : undefined);
    const reply = call && call.status !== null ? await replyTo(call) : null;
    if (!call || !reply || returnedIds.has(call.id)) return undefined;
    returnedIds.add(call.id);
    return reply;
  }, timeout);
  if (!found) {
    const error = new TapError("timeout", `the page had no reply that matches ${pattern} in ${timeout} ms`);
    const seen = calls.map(({ method, url }) => `the page called ${method} ${url.split("?")[0]}`);
    throw Object.assign(error, {
      hint: "Compare the pattern with the page's calls.",
      steps: [...new Set(seen)].slice(-10),
    });
  }
  return found;
}

/**
 * @param {string} text
 * @param {string | null} type
 */
function parseBody(text, type) {
  try {
    return /json/.test(type ?? "") || /^\s*[[{]/.test(text) ? parseJson(text) : text;
  } catch {
    return text;
  }
}

/**
 * The credential headers that the open page sent to an origin when a browser last showed it.
 * @param {string} origin
 */
async function storedCredentials(origin) {
  const headers = storedPage(await evaluate(pageOrigin))?.headers[origin];
  if (!headers) leaveToBrowser("a token that the page does not keep in its storage");
  return new Map(Object.entries(headers ?? {}));
}

/**
 * Returns the credential headers that the page last sent to an origin. It waits for a page that has just opened to get
 * its token, or to renew one that was rejected.
 * @param {string} origin
 */
export async function pageCredentials(origin) {
  if (hasStoredLogin()) return storedCredentials(origin);
  const started = now();
  /** @type {Map<string, string>} */
  const headers = new Map();
  await poll(async () => {
    const calls = (await pageCalls('auth: "page"')).filter((call) => new URL(call.url).origin === origin);
    let isAccepted = false;
    for (const call of calls) {
      const names = credentialsOf(call);
      for (const name of names) headers.set(name.toLowerCase(), call.headers[name]);
      if (names.some((name) => /^authorization$/i.test(name))) isAccepted = call.status !== null && call.status !== 401;
    }
    return isAccepted || ((calls.length > 0 || now() - started > IDLE_TIME) && (await callsAreIdle(IDLE_TIME, 1)));
  }, CREDENTIALS_TIMEOUT);
  return headers;
}

/**
 * Waits for the page to send an origin any credential header, and returns whether it has. An application may take
 * seconds to start, with no request open.
 * @param {string} origin
 */
export async function sendsCredentials(origin) {
  if (hasStoredLogin()) return (await storedCredentials(origin)).size > 0;
  const started = now();
  let hasSent = false;
  await poll(async () => {
    hasSent = (await pageCalls('auth: "page"')).some(
      (call) => new URL(call.url).origin === origin && credentialsOf(call).length > 0,
    );
    return hasSent || (now() - started > FIRST_CREDENTIALS.idle && callsAreIdle(FIRST_CREDENTIALS.idle, 1));
  }, FIRST_CREDENTIALS.timeout);
  return hasSent;
}

/**
 * Lists the page's API calls since the last `nav`, or returns the response to the call with this id. Credential headers
 * are listed by name only.
 * @param {number} [id]
 */
export async function network(id) {
  const calls = await pageCalls("network");
  if (id === undefined) {
    return calls.map((call) => {
      const { id, method, url, status, type, body, finished, headers } = call;
      const auth = credentialsOf(call);
      const plain = Object.entries(headers).filter(([name]) => !auth.includes(name) && !BROWSER_HEADERS.test(name));
      return { id, method, url, status, type, finished, auth, headers: Object.fromEntries(plain), sent: body };
    });
  }
  const call = calls.find((candidate) => candidate.id === Number(id));
  if (!call) throw new TapError("not_found", `the page has made no call ${id}`, "List its calls again.");
  const reply = await poll(() => replyTo(call), BODY_TIMEOUT);
  if (!reply) throw new TapError("timeout", `the reply to call ${id} has not ended`, "Try again once it has.");
  return reply;
}

/**
 * Returns a call's response, or null while its body is still arriving.
 * @param {ApiCall} call
 */
async function replyTo({ id, url, status, type }) {
  const text = status === 204 ? "" : await ops.op_response_body(id);
  return text === null ? null : { url, status, body: parseBody(text, type) };
}
