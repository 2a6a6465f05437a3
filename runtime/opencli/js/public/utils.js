// General helpers for adapters, and the detection of login walls.

import { LoginWallError } from "./errors.js";

/** @import { Fields } from "../types.js" */

/**
 * @param {unknown} value
 * @returns {value is Fields}
 */
export const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @type {<T, R>(items: T[], concurrency: number, work: (item: T, index: number) => Promise<R>) => Promise<R[]>} */
export async function mapConcurrent(items, concurrency, work) {
  const [queue, results] = [items.entries(), new Array(items.length)];
  const worker = async () => {
    for (let next = queue.next(); !next.done; next = queue.next()) {
      const [index, item] = next.value;
      results[index] = await work(item, index);
    }
  };
  await Promise.all(items.slice(0, concurrency).map(worker));
  return results;
}

/**
 * Reads a response's text, or returns the marker that `throwIfLoginWall` checks for if it is HTML instead of data. This
 * also runs in the page.
 * @param {Response} reply
 */
async function dataOrWall(reply) {
  const [text, contentType] = [(await reply.text()).trim(), reply.headers.get("content-type") ?? ""];
  if (!/text\/html/i.test(contentType) && !text.startsWith("<")) return { text };
  return { __loginWall: true, status: reply.status, url: reply.url, contentType, bodyPreview: text.slice(0, 100) };
}

/** @type {(value: any, options?: Fields) => any} */
export function throwIfLoginWall(value, { url = value?.url } = {}) {
  if (value?.__loginWall !== true) return value;
  throw new LoginWallError(
    `the site answered ${value.status} with a page in place of data`,
    value.status,
    url,
    value.bodyPreview,
  );
}

/** @type {(reply: Response, options?: Fields) => Promise<any>} */
export const parseJsonOrThrowLoginWall = async (reply, options) =>
  JSON.parse(throwIfLoginWall(await dataOrWall(reply), options).text);

/** Adapters put this text at the top of their page scripts. */
export const BROWSER_JSON_SNIFF_FN = `async function fetchJsonOrLoginWall(...request) {
  const reply = await fetch(...request);
  const found = await (${dataOrWall})(reply);
  return found.__loginWall ? found : reply.ok ? JSON.parse(found.text) : { error: reply.status };
}
`;
