// Strategies that read JSON: an address that is JSON, a page's server-rendered state, and its JSON-LD.
import { groupsOf, isRecord, stableKey } from "../common.js";
import { fetchTargetCode, navigationCode } from "../draft/address.js";
import { around, call, constant, quote, row } from "../draft/code.js";
import { columnsOf } from "./columns.js";
import { itemsCode, itemsOf, listsIn, listText } from "./lists.js";
import { valueAt } from "./paths.js";

/** @import { Code, Column, EntryPoint, Strategy } from "../types.js" */
/** @import { Credentials } from "../credentials.js" */
/** @import { Scorer } from "../rank.js" */
/**
 * @typedef {object} DataSource Where some JSON comes from.
 * @property {Strategy["kind"]} kind
 * @property {string} name
 * @property {string} url
 * @property {unknown[]} pages Its first page, and any later ones that were seen.
 * @property {((steps: Code[], rows: Code) => EntryPoint)[]} entryPoints The ways to write the draft. Each loads
 *   `data`, runs `steps` and returns `rows`.
 */

/** How many items are examined to choose columns. */
const SAMPLE_SIZE = 200;
const JSON_LD_SELECTOR = 'script[type="application/ld+json"]';

/** @param {Code} rows */
export const returnCode = (rows) => around("return ", rows, ";");

/**
 * One strategy for each list in a data source.
 * @param {DataSource} source
 * @param {Scorer} scorer
 * @returns {Strategy[]}
 */
export function dataStrategies({ kind, name, url, pages, entryPoints }, scorer) {
  return listsIn(pages[0]).flatMap((list) => {
    const found = valueAt(pages[0], list.path);
    const first = itemsOf(found, list);
    const items = pages.flatMap((reply) => itemsOf(valueAt(reply, list.path), list));
    const columns = columnsOf(items.slice(0, SAMPLE_SIZE), url, scorer);
    if (columns.length === 0) return [];
    const where = `${name} ${listText(list)}`.trim();
    const steps = itemsCode(list, found);
    return {
      key: stableKey(kind, where),
      kind,
      sourceName: name,
      where,
      score: scorer.score(kind, columns, list.weight),
      rows: items.length,
      columns: columns.map((column) => ({ ...column, values: column.values.slice(0, first.length) })),
      entryPoints: entryPoints.map((entryPoint) => (/** @type {Column[]} */ chosen) => {
        return entryPoint(steps, around("items.map((item) => (", row(chosen), "))"));
      }),
      item: first[0],
    };
  });
}

/**
 * The data source for a URL that is itself JSON.
 * @type {(urls: string[], reply: unknown, credentials: Credentials) => DataSource}
 */
export const documentSource = (urls, reply, credentials) => ({
  kind: "api",
  name: "",
  url: urls[urls.length - 1],
  pages: [reply],
  entryPoints: [
    (steps, rows) => {
      const read = constant("data", call("await page.fetch", fetchTargetCode(urls[0], credentials)));
      return { kind: "run", urls, body: [read, ...steps, returnCode(rows)], reply };
    },
  ],
});

/**
 * The data source for state that the server embedded in the page.
 * @type {(urls: string[], name: string, state: unknown, credentials: Credentials) => DataSource}
 */
export const stateSource = (urls, name, state, credentials) => ({
  kind: "state",
  name,
  url: urls[urls.length - 1],
  pages: [state],
  entryPoints: [
    (steps, rows) => {
      const read = constant("data", call("await page.ssrState", quote(name)));
      return { kind: "run", urls, body: [navigationCode(urls[0], credentials), read, ...steps, returnCode(rows)] };
    },
  ],
});

/**
 * The things that a page's JSON-LD describes, by type.
 * @param {unknown[]} blocks
 */
export function jsonLdByType(blocks) {
  const things = blocks.flat().flatMap((block) => (isRecord(block) ? (block["@graph"] ?? block) : []));
  const typed = things.filter((thing) => typeof thing?.["@type"] === "string");
  return groupsOf(typed, (thing) => thing["@type"]).map((all) => ({ type: String(all[0]["@type"]), all }));
}

/** @type {(urls: string[], type: string, all: unknown[]) => DataSource} */
export const jsonLdSource = (urls, type, all) => ({
  kind: "json_ld",
  name: type,
  url: urls[urls.length - 1],
  pages: [all.length > 1 ? all : all[0]],
  entryPoints: [
    (steps, rows) => {
      const body = [
        `const scripts = [...document.querySelectorAll(${quote(JSON_LD_SELECTOR)})];`,
        `const type = ${quote(type)};`,
        "const blocks = scripts.flatMap((it) => (it.textContent.includes(type) ? JSON.parse(it.textContent) : []));",
        'const things = blocks.flatMap((it) => it["@graph"] ?? it);',
        `const data = things.${all.length > 1 ? "filter" : "find"}((it) => it["@type"] === type);`,
      ];
      return { kind: "extract", urls, body: [...body, ...steps, returnCode(rows)] };
    },
  ],
});
