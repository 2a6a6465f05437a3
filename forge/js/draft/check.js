// Runs a draft before it is offered. The forge works from a snapshot, so this checks the result against the real page.
import { jsonBytes, share, sum } from "../common.js";
import { secretsOf } from "../credentials.js";
import { withoutLogins } from "./helpers.js";
import { write } from "./write.js";

/** @import { Page, Row } from "../../../stdlib/tap.js" */
/** @import { Credentials } from "../credentials.js" */
/** @import { Column, EntryPoint, Strategy } from "../types.js" */
/** @import { Identity } from "./write.js" */
/** @typedef {{source: string, rows: Row[], columns: string[]}} Draft */

/** The share of the expected rows that a draft must return. */
const MIN_ROW_SHARE = 0.9;
/** The share of the expected values that a draft must return, averaged over its columns. */
const MIN_AGREEMENT = 0.75;
/** Columns are dropped from a draft that is too long, down to this many. */
const MIN_COLUMNS = 4;

/**
 * Runs a draft on the page that is open, for one page of rows. Only a GET is ever sent.
 * @param {Page} page
 * @param {string} source
 * @param {EntryPoint} entry
 * @param {Credentials} credentials
 * @returns {Promise<Row[]>}
 */
async function rowsOf(page, source, { reply }, credentials) {
  const tap = new Function(source.replace("export default", "return"))();
  if (tap.extract) return page.eval(tap.extract);
  const stubPage = {
    nav() {},
    waitForNetwork() {},
    capabilities: page.capabilities,
    eval: page.eval,
    ssrState: page.ssrState,
    xml: page.xml,
    waitForResponse: () => ({ body: reply }),
    /** @type {Page["fetch"]} */
    fetch: async (url, options) => reply ?? page.fetch(url, { ...options, method: "GET" }),
    paginate: async (/** @type {Function} */ next) => (await next(undefined, 1)).rows,
  };
  return tap.run(stubPage, Object.fromEntries(secretsOf(credentials).map((secret) => [secret.argument, secret.value])));
}

/**
 * Whether a draft's rows match the expected columns. A live page may have changed a little, so a value may be in any
 * row. A new API reply may differ entirely, so its columns only need to be non-null.
 * @param {Row[]} rows
 * @param {Column[]} columns
 * @param {boolean} isFresh Whether the rows come from a new request.
 */
function agrees(rows, columns, isFresh) {
  const agreement = columns.map(({ name, values }) => {
    const given = new Set(rows.map((row) => withoutLogins(JSON.stringify(row[name]) ?? "")));
    if (given.size === 1 && given.has("null")) return 0;
    return isFresh ? 1 : share(values, (value) => given.has(withoutLogins(JSON.stringify(value) ?? "")));
  });
  const isEnough = rows.length >= (isFresh ? 1 : columns[0].values.length * MIN_ROW_SHARE);
  return isEnough && sum(agreement) >= columns.length * MIN_AGREEMENT;
}

/**
 * The first way of writing a strategy that fits, holds no credential and gives the rows that were expected.
 * @param {Page} page
 * @param {Strategy} strategy
 * @param {{identity: Identity, credentials: Credentials, secrets: string[], maxBytes: number}} options
 *   `maxBytes` limits the size of the source.
 * @returns {Promise<Draft | undefined>}
 */
export async function checkedDraft(page, strategy, { identity, credentials, secrets, maxBytes }) {
  for (const entryPointFor of strategy.entryPoints) {
    const columns = [...strategy.columns];
    const sourceNow = () => write(identity, entryPointFor(columns), columns, credentials);
    while (columns.length > MIN_COLUMNS && jsonBytes(sourceNow()) > maxBytes) columns.pop();
    const [source, entry] = [sourceNow(), entryPointFor(columns)];
    if (jsonBytes(source) > maxBytes || secrets.some((secret) => source.includes(secret))) continue;
    const rows = await rowsOf(page, source, entry, credentials).catch(() => []);
    const isFresh = strategy.kind === "api" && entry.reply === undefined;
    if (agrees(rows, columns, isFresh)) return { source, rows, columns: columns.map((column) => column.name) };
  }
  return undefined;
}
