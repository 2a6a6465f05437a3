// `fetch` and `download`. They return data or throw, and never return an error page as data.
import { TapError } from "../error.js";
import { parseJson } from "../json.js";
import { ops } from "../ops.js";
import { baseUrl } from "../page/document.js";
import { leaveToBrowser } from "../stored-login.js";
import { send, toOutgoing, toResponse } from "../web/fetch.js";
import { Request } from "../web/messages.js";
import { evaluate } from "./primitives.js";
import { pageCredentials } from "./responses.js";

/** @import { FetchOptions } from "../tap.js" */
/** @import { Incoming } from "../host.js" */

/**
 * @param {string | URL} url
 * @param {FetchOptions} options
 */
async function buildRequest(url, options) {
  const { body } = options;
  const isData = Array.isArray(body) || (body instanceof Object && body.constructor === Object);
  const base = URL.canParse(url) ? undefined : await evaluate(baseUrl);
  const target = URL.canParse(url, base) ? new URL(url, base) : url;
  const request = new Request(target, {
    ...options,
    body: isData ? new TextEncoder().encode(JSON.stringify(body)) : body,
  });
  if (isData && !request.headers.has("content-type")) request.headers.set("content-type", "application/json");
  if (options.auth === "page") {
    for (const [name, value] of await pageCredentials(new URL(request.url).origin)) {
      if (!request.headers.has(name)) request.headers.set(name, value);
    }
  } else if (options.auth !== undefined) throw new TapError("script", 'fetch\'s `auth` can only be "page"');
  return request;
}

/**
 * @param {string | URL} url
 * @param {FetchOptions} options
 */
export async function sendOrThrow(url, options) {
  const reply = await send(await buildRequest(url, options), { forOpenPage: true });
  if (reply.fault) {
    const retryAfter = Number(new Map(reply.headers).get("retry-after"));
    throw Object.assign(TapError.from(reply.fault), { retryAfter });
  }
  return reply;
}

/** @param {Incoming} reply */
export async function parseReply(reply) {
  const response = toResponse(reply);
  const text = await response.jsonText();
  try {
    return text.trim() ? parseJson(text) : null;
  } catch {
    const { origin, pathname } = new URL(reply.url);
    const type = response.headers.get("content-type") ?? "no content type";
    const hint = 'To read it as text, pass {responseType: "text"}. If it used to be JSON, the site has changed.';
    throw new TapError("script", `the reply from ${origin}${pathname} is not JSON (${type})`, hint);
  }
}

/**
 * @param {string | URL} url
 * @param {FetchOptions} [options]
 */
export async function fetch(url, options) {
  const reply = await sendOrThrow(url, options ?? {});
  return options?.responseType === "text" ? toResponse(reply).text() : parseReply(reply);
}

/**
 * @param {string | URL} url
 * @param {FetchOptions & {save?: boolean}} [options]
 */
export async function download(url, options = {}) {
  if (options.save) {
    leaveToBrowser("saving a file");
    return ops.op_save(await toOutgoing(await buildRequest(url, options), { forOpenPage: true }));
  }
  const reply = await sendOrThrow(url, options);
  const response = toResponse(reply);
  return /^[^;]*[/+]json\s*(;|$)/i.test(response.headers.get("content-type") ?? "")
    ? parseReply(reply)
    : response.text();
}

/**
 * @param {string | URL} url
 * @param {number} seconds
 */
export async function backOff(url, seconds) {
  if (!(Number(seconds) >= 0)) throw new TapError("script", "backOff takes an address and a number of seconds");
  await ops.op_back_off(String(url), Number(seconds));
}
