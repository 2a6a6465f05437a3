// `fetch` and `download`: data or an error, never an error page.
import { TapError } from "../error.js";
import { parseJson } from "../json.js";
import { ops } from "../ops.js";
import { address } from "../page/document.js";
import { outgoing, respond, send } from "../web/fetch.js";
import { Request } from "../web/messages.js";
import { evaluate } from "./primitives.js";
import { pageCredentials } from "./responses.js";

/** @import { FetchOptions } from "../tap.js" */
/** @import { Incoming } from "../host.js" */

/**
 * @param {string | URL} url
 * @param {FetchOptions} options
 */
async function request(url, options) {
  const { body } = options;
  const isData = Array.isArray(body) || (body instanceof Object && body.constructor === Object);
  const base = URL.canParse(url) ? undefined : await evaluate(address);
  const target = URL.canParse(url, base) ? new URL(url, base) : url;
  const made = new Request(target, {
    ...options,
    body: isData ? new TextEncoder().encode(JSON.stringify(body)) : body,
  });
  if (isData && !made.headers.has("content-type")) made.headers.set("content-type", "application/json");
  if (options.auth === "page") {
    for (const [name, value] of await pageCredentials(new URL(made.url).origin)) {
      if (!made.headers.has(name)) made.headers.set(name, value);
    }
  } else if (options.auth !== undefined) throw new TapError("script", 'fetch\'s `auth` can only be "page"');
  return made;
}

/**
 * @param {string | URL} url
 * @param {FetchOptions} options
 */
async function data(url, options) {
  const reply = await send(await request(url, options), { forOpenPage: true });
  if (reply.fault) {
    const retryAfter = Number(new Map(reply.headers).get("retry-after"));
    throw Object.assign(TapError.from(reply.fault), { retryAfter });
  }
  return reply;
}

/** @param {Incoming} reply */
async function json(reply) {
  const response = respond(reply);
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
  const reply = await data(url, options ?? {});
  return options?.responseType === "text" ? respond(reply).text() : json(reply);
}

/**
 * @param {string | URL} url
 * @param {FetchOptions & {save?: boolean}} [options]
 */
export async function download(url, options = {}) {
  if (options.save) return ops.op_save(await outgoing(await request(url, options), { forOpenPage: true }));
  const reply = await data(url, options);
  const response = respond(reply);
  return /^[^;]*[/+]json\s*(;|$)/i.test(response.headers.get("content-type") ?? "") ? json(reply) : response.text();
}
