// Their two ways to hear a page's own calls, on `page.network`. Each gives a call once.

/** @import { Call, Page } from "../../../stdlib/tap.js" */

/** @param {Page} own */
function listener(own) {
  /** @type {string[] | undefined} */
  let patterns;
  /** @type {Set<number>} */
  const given = new Set();
  const waiting = async () => {
    const calls = patterns ? await own.network() : [];
    return calls.filter((it) => it.status && !given.has(it.id) && patterns?.some((part) => it.url.includes(part)));
  };
  return {
    waiting,
    /** @param {string[]} wanted */
    async start(wanted) {
      patterns = wanted;
      for (const call of await own.network()) given.add(call.id);
    },
    /** @returns {Promise<(Call & {body: unknown})[]>} */
    async take() {
      const calls = await waiting();
      for (const call of calls) given.add(call.id);
      return Promise.all(calls.map(async (call) => ({ ...call, body: (await own.network(call.id)).body })));
    },
  };
}

/** @param {Page} own */
export function watchCalls(own) {
  const [interceptor, capture] = [listener(own), listener(own)];
  return {
    installInterceptor: (/** @type {string} */ pattern) => interceptor.start([pattern]),
    getInterceptedRequests: async () =>
      (await interceptor.take()).map((it) => it.body).filter((it) => typeof it === "object"),
    async waitForCapture(seconds = 10) {
      for (const deadline = Date.now() + seconds * 1000; !(await interceptor.waiting()).length; await own.wait(100)) {
        if (Date.now() > deadline)
          throw Object.assign(new Error(`the page made no such call in ${seconds} s`), { code: "timeout" });
      }
    },
    startNetworkCapture: (pattern = "") => capture.start(pattern.split("|")).then(() => true),
    async readNetworkCapture() {
      return (await capture.take()).map(({ url, method, status, type, headers, sent, body }) => ({
        url,
        method,
        requestHeaders: headers,
        requestBodyPreview: sent ?? "",
        responseStatus: status,
        responseContentType: type,
        responsePreview: typeof body === "string" ? body : JSON.stringify(body),
      }));
    },
  };
}
