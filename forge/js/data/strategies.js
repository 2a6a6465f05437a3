// Strategies that read JSON: an address that is JSON, a page's server-rendered state, and its JSON-LD.
import { groupsOf, isRecord, keyOf } from "../common.js";
import { fetchedCode, opening } from "../draft/address.js";
import { around, call, constant, quote, row } from "../draft/code.js";
import { columnsOf } from "./columns.js";
import { itemsCode, itemsOf, listsIn, listText } from "./lists.js";
import { at } from "./paths.js";

/** @import { Code, Column, Entry, Strategy } from "../types.js" */
/** @import { Credentials } from "../credentials.js" */
/** @import { Judge } from "../rank.js" */
/**
 * @typedef {object} Origin Where some JSON comes from.
 * @property {Strategy["kind"]} kind
 * @property {string} name
 * @property {string} url
 * @property {unknown[]} pages Its first page, and any later ones that were seen.
 * @property {((steps: Code[], rows: Code) => Entry)[]} entries Each gets `data`, takes the steps and returns the rows.
 */

/** The items that are enough to choose columns by. */
const SAMPLE = 200;
const LINKED_DATA = 'script[type="application/ld+json"]';

/** @param {Code} rows */
export const giving = (rows) => around("return ", rows, ";");

/**
 * @param {Origin} origin
 * @param {Judge} judge
 * @returns {Strategy[]}
 */
export function dataStrategies({ kind, name, url, pages, entries }, judge) {
  return listsIn(pages[0]).flatMap((list) => {
    const found = at(pages[0], list.path);
    const first = itemsOf(found, list);
    const items = pages.flatMap((it) => itemsOf(at(it, list.path), list));
    const columns = columnsOf(items.slice(0, SAMPLE), url, judge);
    if (columns.length === 0) return [];
    const where = `${name} ${listText(list)}`.trim();
    const steps = itemsCode(list, found);
    return {
      key: keyOf(kind, where),
      kind,
      origin: name,
      where,
      score: judge.score(kind, columns, list.weight),
      rows: items.length,
      columns: columns.map((it) => ({ ...it, values: it.values.slice(0, first.length) })),
      entries: entries.map((entry) => (/** @type {Column[]} */ chosen) => {
        return entry(steps, around("items.map((item) => (", row(chosen), "))"));
      }),
      item: first[0],
    };
  });
}

/** @type {(urls: string[], reply: unknown, credentials: Credentials) => Origin} */
export const documentOrigin = (urls, reply, credentials) => ({
  kind: "api",
  name: "",
  url: urls[urls.length - 1],
  pages: [reply],
  entries: [
    (steps, rows) => {
      const read = constant("data", call("await page.fetch", fetchedCode(urls[0], credentials)));
      return { kind: "run", urls, body: [read, ...steps, giving(rows)], reply };
    },
  ],
});

/** @type {(urls: string[], name: string, state: unknown, credentials: Credentials) => Origin} */
export const stateOrigin = (urls, name, state, credentials) => ({
  kind: "state",
  name,
  url: urls[urls.length - 1],
  pages: [state],
  entries: [
    (steps, rows) => {
      const read = constant("data", call("await page.ssrState", quote(name)));
      return { kind: "run", urls, body: [opening(urls[0], credentials), read, ...steps, giving(rows)] };
    },
  ],
});

/**
 * The things that a page's JSON-LD describes, by type.
 * @param {unknown[]} blocks
 */
export function linkedThings(blocks) {
  const things = blocks.flat().flatMap((it) => (isRecord(it) ? (it["@graph"] ?? it) : []));
  const typed = things.filter((it) => typeof it?.["@type"] === "string");
  return groupsOf(typed, (it) => it["@type"]).map((all) => ({ type: String(all[0]["@type"]), all }));
}

/** @type {(urls: string[], type: string, all: unknown[]) => Origin} */
export const linkedOrigin = (urls, type, all) => ({
  kind: "json_ld",
  name: type,
  url: urls[urls.length - 1],
  pages: [all.length > 1 ? all : all[0]],
  entries: [
    (steps, rows) => {
      const body = [
        `const scripts = [...document.querySelectorAll(${quote(LINKED_DATA)})];`,
        `const type = ${quote(type)};`,
        "const blocks = scripts.flatMap((it) => (it.textContent.includes(type) ? JSON.parse(it.textContent) : []));",
        'const things = blocks.flatMap((it) => it["@graph"] ?? it);',
        `const data = things.${all.length > 1 ? "filter" : "find"}((it) => it["@type"] === type);`,
      ];
      return { kind: "extract", urls, body: [...body, ...steps, giving(rows)] };
    },
  ],
});
