// Helpers for calling a site's JSON API and reporting its errors.
import { failure } from "./tap.js";

/**
 * An address with its query encoded. A parameter that is absent or empty is left out.
 * @param {string} base
 * @param {Record<string, string | number | undefined>} parameters
 */
export function withQuery(base, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return `${base}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * Returns `value` if it is an array, and otherwise throws a `drift` error.
 * @param {unknown} value
 * @param {string} site
 * @returns {any[]}
 */
export function listFrom(value, site) {
  if (Array.isArray(value)) return value;
  throw failure("drift", `the reply from ${site} has no list of results`, "its API may have changed");
}

/**
 * Fetches JSON whatever the status, for an API that explains its errors in the body, which `page.fetch` drops.
 * @param {string} url
 * @param {Record<string, string>} [headers]
 * @returns {Promise<{response: Response, body: any}>} `body` is null if it is not JSON.
 */
export async function fetchEnvelope(url, headers) {
  const response = await fetch(url, { headers: { accept: "application/json", ...headers } });
  const text = await response.text();
  try {
    return { response, body: JSON.parse(text) };
  } catch {
    return { response, body: null };
  }
}

/**
 * Fails on an error status that the body did not explain.
 * @param {Response} response
 * @param {string} site
 */
export function requireOk({ ok, status }, site) {
  if (ok) return;
  const hint = status === 429 || status >= 500 ? "try again later" : "check the arguments";
  const code = status === 429 ? "rate_limited" : "http_status";
  throw Object.assign(failure(code, `${site} answered with status ${status}`, hint), { status });
}

/**
 * A rejection handler that explains one status, and passes on any other error.
 * @param {number} status
 * @param {Error} explanation
 * @returns {(error: any) => never}
 */
export function explain(status, explanation) {
  return (error) => {
    throw error?.code === "http_status" && error.status === status ? explanation : error;
  };
}
