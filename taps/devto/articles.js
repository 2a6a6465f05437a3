// The DEV articles API, which the devto taps share.
/** @import { Page } from "../../stdlib/tap.js" */
import { listFrom, withQuery } from "../common/api.js";
import { failure, ranked } from "../common/tap.js";
import { isoTime } from "../common/text.js";

export const HOST = "dev.to";

export const ARTICLE_SCHEMA = {
  rank: "integer",
  title: "string",
  reactions: "integer",
  comments: "integer",
  author: "string",
  tags: "string",
  published: "string",
  url: "string",
};

/**
 * @param {Page} page
 * @param {Record<string, string | number | undefined>} parameters
 * @param {number} limit
 */
export async function fetchArticles(page, parameters, limit) {
  const reply = await page.fetch(withQuery(`https://${HOST}/api/articles`, { ...parameters, per_page: limit }));
  if (reply?.error) {
    throw failure("http_status", `DEV answered: ${reply.error}`, "see https://developers.forem.com/api");
  }
  return ranked(listFrom(reply, "DEV"), limit, (article) => ({
    title: article.title,
    reactions: article.public_reactions_count,
    comments: article.comments_count,
    author: article.user?.name,
    tags: article.tag_list?.join(", "),
    published: isoTime(article.published_at),
    url: article.url,
  }));
}
