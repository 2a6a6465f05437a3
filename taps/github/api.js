// The GitHub REST API, which the github taps share.
import { fetchEnvelope, requireOk, withQuery } from "../common/api.js";
import { failure } from "../common/tap.js";

export const HOST = "api.github.com";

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
 * Calls the API, and turns its errors into tap errors. `more` says whether there is a next page.
 * @param {string} path
 * @param {Record<string, string | number | undefined>} parameters
 * @returns {Promise<{body: any, more: boolean}>}
 */
export async function get(path, parameters) {
  const { response, body } = await fetchEnvelope(withQuery(`https://${HOST}${path}`, parameters));
  if (/rate limit/i.test(body?.message ?? "")) {
    const hint = "without a login, GitHub allows 60 requests an hour and 10 searches a minute";
    throw failure("rate_limited", "GitHub's rate limit is used up", hint);
  }
  if (response.status === 404) {
    throw failure("not_found", `GitHub has nothing at ${path}`, "check the name; a private repository cannot be read");
  }
  if (response.status === 422) {
    const reason = body?.errors?.[0]?.message ?? body?.message;
    throw failure("usage", `GitHub refused the request: ${reason}`, "see https://docs.github.com/search-github");
  }
  requireOk(response, "GitHub");
  if (body?.incomplete_results) console.warn("GitHub's search ran out of time, so matches may be missing");
  return { body, more: /rel="next"/.test(response.headers.get("link") ?? "") };
}
