// Runs the pipeline of a declarative adapter. Each step takes the data that the previous one returned.
import { CliError, getErrorMessage } from "./public/errors.js";
import { isRecord, mapConcurrent } from "./public/utils.js";
import { evaluate, render, valueAt } from "./template.js";

/** @import { Fields } from "./types.js" */
/** @typedef {(config: any, scope: {args: Fields, data: any}, page: any) => unknown} Step */

/**
 * Makes a step that transforms an array, and passes any other data through.
 * @type {(step: (list: any[], config: any, args: Fields) => unknown) => Step}
 */
const listStep =
  (step) =>
  (config, { data, args }) =>
    Array.isArray(data) ? step(data, config, args) : data;

/** @type {Step} */
const select = (path, scope) =>
  scope.data instanceof Object ? valueAt(scope.data, String(render(path, scope))) : scope.data;

/**
 * Compares values as text, with runs of digits ordered as numbers. Not every engine has numeric collation, so whole
 * numbers are compared directly.
 * @param {any} a
 * @param {any} b
 */
function compare(a, b) {
  if ([a, b].every((value) => /^\d+$/.test(value))) return a - b;
  return String(a ?? "").localeCompare(String(b ?? ""), undefined, { numeric: true });
}

/** @type {Record<string, Step>} */
const DATA_STEPS = {
  select,
  limit: listStep((data, count, args) => data.slice(0, Number(render(count, { args, data })))),
  filter: listStep((data, test, args) => data.filter((item, index) => evaluate(String(test), { args, item, index }))),
  sort: listStep((data, config) => {
    const { by = "", order } = isRecord(config) ? config : { by: config, order: "asc" };
    return data.toSorted((a, b) => compare(a?.[by], b?.[by]) * (order === "desc" ? -1 : 1));
  }),
  map({ select: path, ...columns }, { args, data: root }) {
    const data = path === undefined ? root : /** @type {any} */ (select(path, { args, data: root }, null));
    if (!(data instanceof Object)) return data;
    const items = [data, data.data].find(Array.isArray) ?? [data];
    return items.map((item, index) => {
      const cells = Object.entries(columns).map(([name, template]) => [
        name,
        render(template, { args, data, root, item, index }),
      ]);
      return Object.fromEntries(cells);
    });
  },
  fetch(config, scope, page) {
    const {
      url = "",
      method = "GET",
      params,
      headers,
      concurrency = 5,
    } = isRecord(config) ? config : /** @type {Fields} */ ({ url: config });
    /** @type {(fields?: Fields) => [string, string][]} */
    const renderFields = (fields = {}) =>
      Object.entries(fields).map(([name, template]) => [name, String(render(template, scope))]);
    const [query, options] = [
      String(new URLSearchParams(renderFields(params))),
      { method: method.toUpperCase(), headers: Object.fromEntries(renderFields(headers)) },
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
    // A failed request becomes an `{error}` item. The runner sees each failure, and warns about it.
    return mapConcurrent(scope.data, concurrency, (item, index) =>
      get(String(render(url, { ...scope, item, index }))).catch((error) => ({ error: getErrorMessage(error) })),
    );
  },
};

/**
 * Makes a step that performs an action and passes its data through.
 * @type {(act: Step) => Step}
 */
const keepingData = (act) => async (config, scope, page) => {
  await act(config, scope, page);
  return scope.data;
};

/** @type {(method: string) => Step} */
const textEntryStep = (method) =>
  keepingData(async ({ ref = "", text = "", submit }, scope, page) => {
    await page[method](String(render(ref, scope)), String(render(text, scope)));
    if (submit) await page.pressKey("Enter");
  });

/** @type {Record<string, Step>} */
const PAGE_STEPS = {
  navigate: keepingData((to, scope, page) => page.goto(String(render(to.url ?? to, scope)), isRecord(to) ? to : {})),
  click: keepingData((ref, scope, page) => page.click(String(render(ref, scope)))),
  press: keepingData((key, scope, page) => page.pressKey(String(render(key, scope)))),
  type: textEntryStep("typeText"),
  fill: textEntryStep("fillText"),
  wait: keepingData((what, scope, page) =>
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
    const [, step, config] = /^(navigate|evaluate|click):(.*)/s.exec(trigger) ?? [];
    await (step ? PAGE_STEPS[step](config, scope, page) : trigger === "scroll" && page.scroll());
    await page.waitForCapture(timeout);
    const replies = await page.getInterceptedRequests();
    const found = replies.length > 1 ? replies : (replies[0] ?? scope.data);
    return (path && valueAt(found, path)) ?? found;
  },
};

export const STEPS = { ...DATA_STEPS, ...PAGE_STEPS };

/** @param {Fields[]} pipeline */
export const needsPage = (pipeline) =>
  pipeline.some((step) => Object.keys(step ?? {}).some((name) => name in PAGE_STEPS));

/**
 * @param {unknown} page
 * @param {Fields[]} pipeline
 * @param {Fields} args
 */
export async function runPipeline(page, pipeline, args) {
  /** @type {unknown} */
  let data = null;
  for (const [name, config] of pipeline.flatMap((step) => Object.entries(step ?? {})))
    data = await STEPS[name](config, { args, data }, page);
  return data;
}
