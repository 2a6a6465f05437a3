// The Stack Exchange API, which the stackoverflow taps share.
import { fetchEnvelope, listFrom, requireOk, withQuery } from "../common/api.js";
import { failure, ranked } from "../common/tap.js";
import { htmlText, isoTime } from "../common/text.js";

export const HOST = "api.stackexchange.com";

export const QUESTION_SCHEMA = {
  rank: "integer",
  title: "string",
  score: "integer",
  answers: "integer",
  tags: "string",
  views: "integer",
  answered: "boolean",
  author: "string|null",
  published: "string",
  url: "string",
};

/** @param {{error_name: string, error_message: string}} reply */
function apiError({ error_name: name, error_message: message }) {
  const text = `Stack Exchange answered ${name}: ${htmlText(message)}`;
  if (name === "throttle_violation")
    return failure("rate_limited", text, "without a key, it allows 300 requests a day");
  return failure(name === "bad_parameter" ? "usage" : "http_status", text, "see https://api.stackexchange.com/docs");
}

/**
 * @param {import("../../stdlib/tap.js").Page} page
 * @param {string} method
 * @param {Record<string, string | undefined>} parameters
 * @param {number} limit
 */
export async function fetchQuestions(page, method, parameters, limit) {
  const query = { ...parameters, order: "desc", site: "stackoverflow", pagesize: limit };
  const { response, body } = await fetchEnvelope(withQuery(`https://${HOST}/2.3/${method}`, query));
  if (body?.backoff > 0) await page.backOff(response.url, body.backoff);
  if (body?.error_id) throw apiError(body);
  requireOk(response, "Stack Exchange");
  return ranked(listFrom(body?.items, "Stack Exchange"), limit, (question) => ({
    title: htmlText(question.title),
    score: question.score,
    answers: question.answer_count,
    tags: question.tags?.join(", "),
    views: question.view_count,
    answered: question.is_answered,
    author: htmlText(question.owner?.display_name),
    published: isoTime(question.creation_date),
    url: question.link,
  }));
}
