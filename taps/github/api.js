// The GitHub REST API, which the github taps share.
import { fetchEnvelope, requireOk, withQuery } from "../common/api.js";
import { failure } from "../common/tap.js";

export const HOST = "api.github.com";

/** @type {import("../../stdlib/tap.js").ArgSpec} */
export const TOKEN_ARG = { type: "secret", description: "A token, for 5,000 requests an hour in place of 60" };

const SET_TOKEN = "`tap secret set github token`";
/** The longest wait for a quota, in seconds. It covers that of searches, which is renewed each minute. */
const MAX_WAIT = 65;

export const ISSUE_SCHEMA = {
  rank: "integer",
  number: "integer",
  title: "string",
  author: "string|null",
  labels: "string",
  comments: "integer",
  updated: "string",
  url: "string",
  state: "string",
};

/**
 * The part of an issue or pull request that is read here.
 * @typedef {object} Issue
 * @property {number} number
 * @property {string} title
 * @property {{login: string} | null} user
 * @property {{name: string}[]} [labels]
 * @property {number} comments
 * @property {string} [updated_at]
 * @property {string} html_url
 * @property {string} state
 */

/** @param {Issue} issue */
export function issueRow(issue) {
  return {
    number: issue.number,
    title: issue.title,
    author: issue.user?.login ?? null,
    labels: issue.labels?.map((label) => label.name).join(", "),
    comments: issue.comments,
    updated: issue.updated_at?.slice(0, 10),
    url: issue.html_url,
    state: issue.state,
  };
}

/**
 * The seconds until a quota that is used up is renewed, by GitHub's own clock. NaN if the reply does not say.
 * @param {Response} response
 */
function secondsToReset({ ok, headers }) {
  if (ok || headers.get("x-ratelimit-remaining") !== "0") return Number.NaN;
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  return Math.max(1, Math.ceil(Number.parseInt(headers.get("x-ratelimit-reset") ?? "", 10) - now / 1000));
}

/**
 * Sends a request, and once more if its quota is soon renewed.
 * @param {string} url
 * @param {string | undefined} token
 */
async function send(url, token) {
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const first = await fetchEnvelope(url, headers);
  const wait = secondsToReset(first.response);
  if (!(wait <= MAX_WAIT)) return first;
  console.warn(`GitHub's rate limit is used up: waiting ${wait} s`);
  await new Promise((resolve) => setTimeout(resolve, wait * 1000));
  return fetchEnvelope(url, headers);
}

/**
 * Calls the API, and turns its errors into tap errors. `more` says whether there is a next page.
 * @param {string} path
 * @param {Record<string, string | number | undefined>} parameters
 * @param {string | undefined} token
 * @returns {Promise<{body: any, more: boolean}>}
 */
export async function get(path, parameters, token) {
  const { response, body } = await send(withQuery(`https://${HOST}${path}`, parameters), token);
  const wait = secondsToReset(response);
  if (wait || /rate limit/i.test(body?.message ?? "")) {
    const later = wait ? `try again in ${Math.ceil(wait / 60)} min` : "try again later";
    const hint = token ? later : `${later}, or get 5,000 requests an hour in place of 60 with ${SET_TOKEN}`;
    throw failure("rate_limited", "GitHub's rate limit is used up", hint);
  }
  if (response.status === 401) {
    const message = token ? "GitHub refused the token" : "GitHub wants a token";
    throw failure("login_required", message, `store a valid one with ${SET_TOKEN}`);
  }
  if (response.status === 404) {
    const hint = `check the name; a private repository needs a token that can read it: ${SET_TOKEN}`;
    throw failure("not_found", `GitHub has nothing at ${path}`, hint);
  }
  if (response.status === 422) {
    const reason = body?.errors?.[0]?.message ?? body?.message;
    throw failure("usage", `GitHub refused the request: ${reason}`, "see https://docs.github.com/search-github");
  }
  requireOk(response, "GitHub");
  if (body?.incomplete_results) console.warn("GitHub's search ran out of time, so matches may be missing");
  return { body, more: /rel="next"/.test(response.headers.get("link") ?? "") };
}
