// Finds an old record's fields on its new page. It is the same record, so its old values are the examples.
import { dataRow } from "../../../stdlib/plans/data.js";
import { rulesOf } from "../../../stdlib/plans/in-page.js";
import { convert } from "../../../stdlib/plans/values.js";
import { fold, nonNull } from "../common.js";
import { shortest } from "../draft/check.js";
import { Example } from "../examples/match.js";
import { dataRecord } from "../record/data.js";
import { exampleColumns, readerOf } from "../record/elements.js";
import { typeOf } from "./candidates.js";
import { isBlank, likeness, profileOf } from "./likeness.js";
import { readsData, withSource } from "./plan.js";
import { unsure } from "./refusal.js";

/** @import { ElementRule, RecordPlan, Rule } from "../../../stdlib/plan.js" */
/** @import { Origin } from "../data/strategies.js" */
/** @import { Survey } from "../survey.js" */
/** @import { Visit } from "../visit.js" */
/** @import { Before } from "./plan.js" */

/** How much a changed value must look like the old one, for a selector that still finds it to be trusted. */
const MIN_LIKENESS = 0.6;

/** An example that keeps its column's type, whatever its text looks like. @type {(name: string, value: unknown) => Example} */
const exampleOf = (name, value) =>
  Object.assign(new Example(name, String(value)), { number: typeof value === "number" ? value : undefined });

/** @type {(visit: Visit, survey: Survey, origin: Origin, before: Before) => Promise<{plan?: RecordPlan, doubts: string[]}>} */
async function amongElements(visit, survey, origin, { plan: old, rows: [row] }) {
  if (!survey.page) return { doubts: [] };
  await visit.restore();
  const deep = survey.page.tree.nodes.some((node) => node.isDeep && node.text);
  const read = readerOf(visit, deep);
  const isOfElements = old && !readsData(old);
  const [names, rules] = [Object.keys(row), isOfElements ? rulesOf(old) : []];
  const now = (await read(rules)).map(({ cell, hasLabel }, at) => ({
    hasLabel,
    value: rules[at].linked ? cell : convert(cell, rules[at]),
  }));
  const [columns, doubts] = [/** @type {Record<string, Rule>} */ ({}), /** @type {string[]} */ ([])];
  for (const [at, name] of names.entries()) {
    const [value, { value: current = null, hasLabel = false } = {}] = [row[name], now[at]];
    const isSame = isBlank(value)
      ? isBlank(current) && (hasLabel || !rules[at]?.label)
      : fold(current) === fold(value) && typeOf([current]) === typeOf([value]);
    const [found] =
      isSame || hasLabel || isBlank(value)
        ? []
        : await exampleColumns({ ...survey.page, title: survey.title }, [exampleOf(name, value)], read, async () => []);
    // What is struck out is the value that it had.
    const moved =
      found && Boolean(/** @type {ElementRule} */ (found.rule).struck) === Boolean(rules[at]?.struck)
        ? found.rule
        : undefined;
    const isAnothers = names.some((other) => other !== name && fold(row[other]) === fold(current));
    const hasChanged =
      !isBlank(current) &&
      !isBlank(value) &&
      !isAnothers &&
      !/:nth|:last/.test(rules[at].at ?? "") &&
      likeness(profileOf([value]), profileOf([current])) >= MIN_LIKENESS;
    const rule =
      (isSame || hasLabel) && isOfElements
        ? old.columns[name]
        : (moved ?? (hasChanged ? old?.columns[name] : undefined));
    if (rule) columns[name] = shortest(rule);
    else
      doubts.push(
        isBlank(value)
          ? `${name}: it was blank, and its label is gone`
          : `${name}: ${JSON.stringify(value).slice(0, 60)} is not on the page`,
      );
  }
  return doubts.length
    ? { doubts }
    : { plan: withSource(old, { ...origin.page, deep: deep || undefined }, columns), doubts };
}

/** @type {(visit: Visit, survey: Survey, origin: Origin, before: Before) => Promise<{plan: RecordPlan, urls: string[]}>} */
export async function findRecord(visit, survey, origin, before) {
  const {
    plan: old,
    rows: [row],
  } = before;
  const wasData = readsData(old);
  const filled = Object.entries(row).filter(([, value]) => !isBlank(value));
  const examples = filled
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => exampleOf(name, value));
  const data = dataRecord(survey.dataSources(origin), origin, examples);
  const inData = nonNull([data]).flatMap(({ source, sources, columns }) => {
    // A field that was blank, or a list, cannot be found by its value. Its rule holds if the data still has its key.
    const rules = Object.keys(row).map((name) => [
      name,
      columns.find((column) => column.name === name)?.rule ?? (wasData && !old?.item ? old?.columns[name] : undefined),
    ]);
    const holds = (/** @type {any[]} */ [name, rule]) =>
      examples.some((it) => it.name === name) ||
      (rule &&
        JSON.stringify(source.pages[0]).includes(
          `"${String(rule.path ?? rule)
            .split(/[.,]/)
            .at(-1)}"`,
        ));
    if (!rules.every(holds)) return [];
    const typed = rules.map(([name, rule]) => {
      const value = dataRow(source.pages[0], { columns: { value: /** @type {Rule} */ (rule) } }, "").value;
      return [
        name,
        shortest(
          typeof value === "number" && typeof row[String(name)] === "string"
            ? { .../** @type {any} */ (rule), as: "text" }
            : rule,
        ),
      ];
    });
    return { plan: withSource(old, sources[0], Object.fromEntries(typed)), urls: source.urls };
  })[0];
  if (inData && wasData) return inData;
  const { plan, doubts } = await amongElements(visit, survey, origin, before);
  const found = plan ? { plan, urls: origin.urls } : inData;
  if (!found) throw unsure("the page does not surely have all the record's fields", doubts);
  return found;
}
