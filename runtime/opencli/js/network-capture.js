// OpenCLI's two APIs for capturing a page's requests, built on `page.network`. Each returns a call only once.

/** @import { Call, Page } from "../../../stdlib/tap.js" */

/** @param {Page} tapPage */
function createListener(tapPage) {
  /** @type {string[] | undefined} */
  let patterns;
  /** @type {Set<number>} */
  const delivered = new Set();
  const pending = async () => {
    const calls = patterns ? await tapPage.network() : [];
    return calls.filter(
      (call) => call.status && !delivered.has(call.id) && patterns?.some((part) => call.url.includes(part)),
    );
  };
  return {
    pending,
    /** @param {string[]} wanted */
    async start(wanted) {
      patterns = wanted;
      for (const call of await tapPage.network()) delivered.add(call.id);
    },
    /** @returns {Promise<(Call & {body: unknown})[]>} */
    async take() {
      const calls = await pending();
      for (const call of calls) delivered.add(call.id);
      return Promise.all(calls.map(async (call) => ({ ...call, body: (await tapPage.network(call.id)).body })));
    },
  };
}

/** @param {Page} tapPage */
export function networkCaptureMethods(tapPage) {
  const [interceptor, capture] = [createListener(tapPage), createListener(tapPage)];
  return {
    installInterceptor: (/** @type {string} */ pattern) => interceptor.start([pattern]),
    getInterceptedRequests: async () =>
      (await interceptor.take()).map((call) => call.body).filter((body) => typeof body === "object"),
    async waitForCapture(seconds = 10) {
      const deadline = Date.now() + seconds * 1000;
      while (!(await interceptor.pending()).length) {
        if (Date.now() > deadline) {
          throw Object.assign(new Error(`the page made no such call in ${seconds} s`), { code: "timeout" });
        }
        await tapPage.wait(100);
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
