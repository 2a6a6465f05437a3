// Drafts a record from data: the API behind a page, its server-rendered state, or an address that is itself JSON.
import { dataValue } from "../../../stdlib/plans/data.js";
import { leavesOf, pathOf, valueAt } from "../../../stdlib/plans/paths.js";
import { argumentsIn } from "../../../stdlib/plans/template.js";
import { fold, isRecord, nonNull, topBy } from "../common.js";
import { columnsOf, pairKeysOf } from "../data/columns.js";
import { documentScorer } from "../rank.js";

/** @import { Step } from "../../../stdlib/plan.js" */
/** @import { DataSource, Origin } from "../data/strategies.js" */
/** @import { Example } from "../examples/match.js" */
/** @import { Column, Path, Source } from "../types.js" */

/** The fewest plain fields that make an object a record. */
const MIN_FIELDS = 3;

/**
 * A path that holds for other records too, or undefined if it counts its way through a list or names this record's id.
 * @type {(data: unknown, path: Path, ids: string[]) => Step[] | undefined}
 */
function lastingPath(data, path, ids) {
  const steps = path.map((step, at) => {
    const parent = valueAt(data, path.slice(0, at));
    if (!Array.isArray(parent))
      return ids.some(
        (id) =>
          id.length > 1 &&
          String(step)
            .split(/[^\w-]/)
            .includes(id),
      )
        ? undefined
        : step;
    const key = pairKeysOf([parent])?.key;
    const isTuple = at === path.length - 1 && typeof path[at - 1] === "number";
    return key ? { [key]: parent[Number(step)][key] } : parent.length === 1 || isTuple ? step : undefined;
  });
  return steps.includes(undefined) ? undefined : nonNull(steps);
}

/** @type {(data: unknown, example: Example, ids: string[]) => Column | undefined} */
function columnFor(data, example, ids) {
  const paths = nonNull(
    leavesOf(data)
      .filter(({ value }) => value !== null && example.is(value))
      .map(({ path }) => lastingPath(data, path, ids)),
  );
  const isNamed = (/** @type {Step[]} */ path) => fold(JSON.stringify(path.slice(-2))).includes(fold(example.name));
  const [path] = topBy(paths, 1, (steps) => 3 * Number(isNamed(steps)) - steps.length);
  if (!path) return undefined;
  const isDigits = example.number !== undefined && typeof valueAt(data, path) === "string";
  const rule = { path: pathOf(path), ...(isDigits && { as: /** @type {const} */ ("number") }) };
  return { name: example.name, rule, values: [dataValue(data, rule, "")] };
}

/**
 * The ways to get a source for any record. A call of the page's must hold every argument, and there must be one.
 * @type {(source: DataSource, origin: Origin) => Source[]}
 */
function sourcesOf({ kind, name, sources }, { page, args }) {
  if (kind === "json_ld") return [];
  if (kind === "state" || !name) return sources;
  const own = args.filter(({ isSecret }) => !isSecret).map((argument) => argument.name);
  const direct = sources.filter(
    ({ request }) => request && own.length > 0 && own.every((it) => argumentsIn(request).includes(it)),
  );
  return direct.map(({ paging, ...source }) => ({ ...source, url: page.url }));
}

/**
 * The first source that holds every example. With none, the record of an address that is itself JSON.
 * @param {DataSource[]} all
 * @param {Origin} origin
 * @param {Example[]} examples
 * @returns {{source: DataSource, sources: Source[], columns: Column[]} | undefined}
 */
export function dataRecord(all, origin, examples) {
  const ids = origin.args.map(({ value }) => String(value));
  for (const source of all) {
    const [sources, [reply]] = [sourcesOf(source, origin), source.pages];
    const columns = nonNull(sources.length ? examples.map((example) => columnFor(reply, example, ids)) : []);
    if (examples.length && columns.length === examples.length) return { source, sources, columns };
    if (examples.length || source.name) continue;
    const plainFields = (/** @type {unknown} */ value) =>
      isRecord(value) ? Object.values(value).filter((field) => typeof field !== "object").length : 0;
    const [item] = topBy([[], ...Object.keys(isRecord(reply) ? reply : {}).map((key) => [key])], 1, (path) =>
      plainFields(valueAt(reply, path)),
    );
    if (plainFields(valueAt(reply, item)) < MIN_FIELDS) return undefined;
    const own = sources.map((fields) => ({ ...fields, item: item.length ? pathOf(item) : undefined }));
    return { source, sources: own, columns: columnsOf([valueAt(reply, item)], source.urls[0], documentScorer(1)) };
  }
  return undefined;
}
