/**
 * Sends a request from inside the page, so that it carries the cookies that no script can read. `same-origin` makes the
 * browser refuse a redirect that would leave the tap's hosts.
 * @param {{url: string, method: string, headers: [string, string][], body: string | null}} request Its body is Base64.
 * @param {{silence: number, bytes: number}} limits The milliseconds to wait for the headers, and the largest body.
 */
async function _fetch({ url, method, headers, body }, limits) {
  if (new URL(url).origin !== location.origin) return JSON.stringify({ outcome: "unsent", page: location.href });
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), limits.silence);
  let isBlocked = false;
  const noteViolation = (/** @type {SecurityPolicyViolationEvent} */ event) => {
    isBlocked ||= event.disposition === "enforce" && event.blockedURI === url.split("#")[0];
  };
  document.addEventListener("securitypolicyviolation", noteViolation);
  try {
    const sent = body === null ? null : Uint8Array.from(atob(body), (character) => character.charCodeAt(0));
    const { signal } = controller;
    const response = await fetch(url, { method, headers, body: sent, mode: "same-origin", cache: "no-store", signal });
    clearTimeout(timer);
    let binary = "";
    for (const reader = response.body?.getReader(); reader; ) {
      const { done, value } = await reader.read();
      if (done) break;
      for (let at = 0; at < value.length; at += 8192) binary += String.fromCharCode(...value.subarray(at, at + 8192));
      if (binary.length > limits.bytes) return JSON.stringify({ outcome: "tooLarge" });
    }
    const head = { url: response.url, status: response.status, headers: Object.fromEntries(response.headers) };
    return JSON.stringify({ outcome: "response", ...head, body: btoa(binary) });
  } catch (error) {
    if (controller.signal.aborted) return JSON.stringify({ outcome: "silent" });
    // The report of a violation comes a moment after the failure.
    await new Promise((resolve) => setTimeout(resolve, 50));
    return JSON.stringify(
      isBlocked ? { outcome: "unsent", page: location.href } : { outcome: "failed", why: String(error) },
    );
  } finally {
    controller.abort();
    document.removeEventListener("securitypolicyviolation", noteViolation);
  }
}
