// A declarative adapter: each step takes the data that the last one gave.
import { CliError, getErrorMessage } from "./public/errors.js";
import { isRecord, mapConcurrent } from "./public/utils.js";
import { evaluate, follow, render } from "./template.js";

/** @import { Fields } from "./types.js" */
/** @typedef {(setting: any, scope: {args: Fields, data: any}, page: any) => unknown} Step */

/** @type {(step: (list: any[], setting: any, args: Fields) => unknown) => Step} */
const ofList =
  (step) =>
  (setting, { data, args }) =>
    Array.isArray(data) ? step(data, setting, args) : data;

/** @type {Step} */
const select = (path, scope) =>
  scope.data instanceof Object ? follow(scope.data, String(render(path, scope))) : scope.data;

/**
 * As text, with its digits read as numbers. Not every engine can collate so, and whole numbers need no collation.
 * @param {any} a
 * @param {any} b
 */
function compare(a, b) {
  if ([a, b].every((it) => /^\d+$/.test(it))) return a - b;
  return String(a ?? "").localeCompare(String(b ?? ""), undefined, { numeric: true });
}

/** @type {Record<string, Step>} */
const DATA_STEPS = {
  select,
  limit: ofList((data, count, args) => data.slice(0, Number(render(count, { args, data })))),
  filter: ofList((data, test, args) => data.filter((item, index) => evaluate(String(test), { args, item, index }))),
  sort: ofList((data, setting) => {
    const { by = "", order } = isRecord(setting) ? setting : { by: setting, order: "asc" };
    return data.toSorted((a, b) => compare(a?.[by], b?.[by]) * (order === "desc" ? -1 : 1));
  }),
  map({ select: path, ...columns }, { args, data: root }) {
    const data = path === undefined ? root : /** @type {any} */ (select(path, { args, data: root }, null));
    if (!(data instanceof Object)) return data;
    const items = [data, data.data].find(Array.isArray) ?? [data];
    return items.map((item, index) => {
      const cells = Object.entries(columns).map(([name, it]) => [name, render(it, { args, data, root, item, index })]);
      return Object.fromEntries(cells);
    });
  },
  fetch(setting, scope, page) {
    const {
      url = "",
      method = "GET",
      params,
      headers,
      concurrency = 5,
    } = isRecord(setting) ? setting : /** @type {Fields} */ ({ url: setting });
    /** @type {(fields?: Fields) => [string, string][]} */
    const filled = (fields = {}) => Object.entries(fields).map(([name, it]) => [name, String(render(it, scope))]);
    const [query, options] = [
      String(new URLSearchParams(filled(params))),
      { method: method.toUpperCase(), headers: Object.fromEntries(filled(headers)) },
    ];
    const get = async (/** @type {string} */ bare) => {
      const address = query ? `${bare}${bare.includes("?") ? "&" : "?"}${query}` : bare;
      if (page) return page.fetchJson(address, options);
      const reply = await fetch(address, options);
      if (!reply.ok)
        throw new CliError("FETCH_ERROR", `${address.split("?")[0]} answered ${reply.status}`, undefined, 69);
      return reply.json();
    };
    if (!Array.isArray(scope.data) || !url.includes("item")) return get(String(render(url, scope)));
    // The runner hears of each failure, and warns of it.
    return mapConcurrent(scope.data, concurrency, (item, index) =>
      get(String(render(url, { ...scope, item, index }))).catch((error) => ({ error: getErrorMessage(error) })),
    );
  },
};

/** @type {(act: Step) => Step} */
const passing = (act) => async (setting, scope, page) => {
  await act(setting, scope, page);
  return scope.data;
};

/** @type {(method: string) => Step} */
const entering = (method) =>
  passing(async ({ ref = "", text = "", submit }, scope, page) => {
    await page[method](String(render(ref, scope)), String(render(text, scope)));
    if (submit) await page.pressKey("Enter");
  });

/** @type {Record<string, Step>} */
const PAGE_STEPS = {
  navigate: passing((to, scope, page) => page.goto(String(render(to.url ?? to, scope)), isRecord(to) ? to : {})),
  click: passing((ref, scope, page) => page.click(String(render(ref, scope)))),
  press: passing((key, scope, page) => page.pressKey(String(render(key, scope)))),
  type: entering("typeText"),
  fill: entering("fillText"),
  wait: passing((what, scope, page) =>
    page.wait(isRecord(what) ? { ...what, text: render(what.text, scope) } : Number(render(what, scope))),
  ),
  snapshot: (_, __, page) => page.snapshot(),
  async evaluate(code, scope, page) {
    const value = await page.evaluate(String(render(code, scope)));
    try {
      return typeof value === "string" && /^\s*[[{]/.test(value) ? JSON.parse(value) : value;
    } catch {
      return value;
    }
  },
  async intercept({ trigger = "", capture, timeout = 8, select: path }, scope, page) {
    await page.installInterceptor(capture);
    const [, step, setting] = /^(navigate|evaluate|click):(.*)/s.exec(trigger) ?? [];
    await (step ? PAGE_STEPS[step](setting, scope, page) : trigger === "scroll" && page.scroll());
    await page.waitForCapture(timeout);
    const replies = await page.getInterceptedRequests();
    const found = replies.length > 1 ? replies : (replies[0] ?? scope.data);
    return (path && follow(found, path)) ?? found;
  },
};

export const STEPS = { ...DATA_STEPS, ...PAGE_STEPS };

/** @param {Fields[]} pipeline */
export const needsPage = (pipeline) => pipeline.some((step) => Object.keys(step ?? {}).some((it) => it in PAGE_STEPS));

/**
 * @param {unknown} page
 * @param {Fields[]} pipeline
 * @param {Fields} args
 */
export async function runPipeline(page, pipeline, args) {
  /** @type {unknown} */
  let data = null;
  for (const [name, setting] of pipeline.flatMap((it) => Object.entries(it ?? {})))
    data = await STEPS[name](setting, { args, data }, page);
  return data;
}
