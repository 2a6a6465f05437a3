// Decides what the user has asked for, a list or a record, and ranks the ways to read it.
import { leavesOf } from "../../stdlib/plans/paths.js";
import { argumentsIn } from "../../stdlib/plans/template.js";
import { failure, groupsOf, nonNull, share, stableKey, topBy } from "./common.js";
import { ownTextOf } from "./dom/tree.js";
import { withExamples } from "./examples/list.js";
import { Example } from "./examples/match.js";
import { dataRecord } from "./record/data.js";
import { exampleColumns, labelledColumns, readerOf } from "./record/elements.js";
import { originOf } from "./survey.js";

/** @import { Question, Survey } from "./survey.js" */
/** @import { Column, Strategy } from "./types.js" */
/** @import { Visit } from "./visit.js" */
/** @typedef {Pick<Survey, "strategies" | "args">} Answer */

/** The score that a strategy needs to be listed in the report, and to be drafted without being asked for by key. */
export const MIN_SCORE = { mention: 0.005, draft: 0.04 };
const MAX_STRATEGIES = 12;
/** How well the other items must fill the examples' columns for a list to be what the examples are of. */
const MIN_FIT = { asked: 0.35, unasked: 0.6 };
/** A list that has this score, and this many rows, is what its page is about, even where a record was expected. */
const DOMINANT = { score: 0.4, rows: 3 };
/** The labelled values that make a page a record: where one was expected, and where nothing says so. */
const MIN_LABELLED = { expected: 1, unexpected: 3 };

/** With less of its text in labelled values than this, a page is an article with a few credits. */
const MIN_LABELLED_SHARE = 0.1;

/** @type {(strategies: Strategy[], minScore?: number) => Strategy[]} */
const ranked = (strategies, minScore = MIN_SCORE.mention) =>
  groupsOf(
    topBy(
      strategies.filter(({ score }) => score >= minScore),
      Infinity,
      ({ score }) => score,
    ),
    ({ key }) => key,
  )
    .map(([best]) => best)
    .slice(0, MAX_STRATEGIES);

/** Drafts records, with the arguments that a record takes. */
class Records {
  /**
   * @param {Visit} visit
   * @param {Question} question
   * @param {Survey} survey
   */
  constructor(visit, question, survey) {
    this.visit = visit;
    this.others = question.others;
    this.survey = survey;
    this.origin = originOf(visit, question, survey.url, true);
    this.page = survey.page && { ...survey.page, title: survey.title };
    this.deep = survey.page?.tree.nodes.some((node) => node.isDeep && node.text) ?? false;
    this.read = readerOf(visit, this.deep);
  }

  /** @type {(strategies: Strategy[]) => Answer} */
  answer(strategies) {
    return { strategies, args: this.origin.args };
  }

  /** @type {(columns: Column[]) => Strategy} */
  ofElements(columns) {
    const { page, urls } = this.origin;
    const sources = [{ ...page, deep: this.deep || undefined }];
    return {
      key: stableKey("record", "dom"),
      kind: "dom",
      isRecord: true,
      where: "body",
      score: 1,
      rows: 1,
      columns,
      sources,
      urls: [...urls, ...this.others],
    };
  }

  /** @type {(examples: Example[]) => Strategy | undefined} */
  ofData(examples) {
    const found = dataRecord(this.survey.dataSources(this.origin), this.origin, examples);
    if (!found) return undefined;
    const {
      source: {
        kind,
        name,
        urls,
        pages: [reply],
      },
      sources,
      columns,
    } = found;
    const data = { reply, items: [reply], hasPages: false };
    return {
      key: stableKey("record", name),
      kind,
      isRecord: true,
      sourceName: name,
      where: name,
      score: 1,
      rows: 1,
      columns,
      sources,
      urls,
      data,
    };
  }

  /** @param {Example[]} examples */
  async columnsFor(examples) {
    if (!this.page) return examples.map(() => undefined);
    await this.visit.restore();
    return exampleColumns(this.page, examples, this.read, async (rules) => {
      const all = [];
      for (const url of this.others) {
        const { status } = await this.visit.open(url);
        if (Number(status) >= 400)
          throw failure(
            "http_status",
            `${url.split("?")[0]} answered ${status}`,
            "Give only addresses of records that exist.",
          );
        await this.visit.settle();
        all.push(await this.read(rules));
      }
      return all;
    });
  }
}

/** Every short text of the page or of its data, for showing those that are nearest to an example. @param {Survey} survey */
function textsOf({ page, state, strategies }) {
  if (page) return page.tree.nodes.filter((node) => !node.isHidden).map(ownTextOf);
  return [
    ...state.flatMap(({ data }) => leavesOf(data).map(({ value }) => value)),
    ...strategies.flatMap(({ columns }) => columns.flatMap(({ values }) => values)),
  ].map(String);
}

/** @type {(records: Records, examples: Example[], expectsRecord: boolean) => Promise<Answer>} */
async function answerExamples(records, examples, expectsRecord) {
  const { survey } = records;
  const holding = nonNull(survey.strategies.map((strategy) => withExamples(strategy, examples))).filter(
    ({ rows, fit }) => fit >= (rows > 1 ? MIN_FIT.asked : 0),
  );
  // The user has pointed at these, so each may be drafted however small it is.
  const lists = ranked(holding, 0).map((strategy) => ({
    ...strategy,
    score: Math.max(strategy.score, MIN_SCORE.draft),
  }));
  const [best] = topBy(holding, 1, ({ score }) => score);
  const heading = survey.page?.tree.nodes.find((node) => node.tag === "h1")?.text ?? "";
  const isList = expectsRecord
    ? best &&
      best.fit >= MIN_FIT.unasked &&
      best.score >= DOMINANT.score &&
      best.rows >= DOMINANT.rows &&
      !examples.some((example) => example.is(heading))
    : best &&
      (best.rows > 1 || argumentsIn(best.sources[0]).length > 0) &&
      (best.score >= MIN_SCORE.draft || !examples.some((example) => example.is(heading)));
  const labelled = isList && records.page && best.dom ? await labelledColumns(records.page, records.read) : undefined;
  // A record's labelled values look like a list of names and values.
  const areLabelled =
    labelled &&
    examples.every((example) => labelled.columns.some(({ values }) => example.is(values[0]))) &&
    (expectsRecord || isRecordLike(labelled, best, survey));
  if (isList && !areLabelled) return { strategies: lists, args: survey.args };

  const data = records.ofData(examples);
  const columns = await records.columnsFor(examples);
  const elements = columns.every(Boolean) ? records.ofElements(nonNull(columns)) : undefined;
  // Only the elements are tried on the other addresses.
  if (data || elements)
    return records.answer(
      nonNull(records.others.length && data?.kind === "state" ? [elements, data] : [data, elements]),
    );
  if (lists.length) return { strategies: lists, args: survey.args };
  const texts = textsOf(survey);
  const missing = examples.find(
    (example, at) => !columns[at] && (survey.page || !texts.some((text) => example.is(text))),
  );
  throw (
    missing?.notFound(texts) ??
    failure("not_found", "no one item has all the examples", "Take every example from the same item.")
  );
}

/**
 * Whether a page's labelled values count for more than its best list, or are that list.
 * @type {(labelled: Awaited<ReturnType<typeof labelledColumns>>, list: Strategy | undefined, survey: Survey) => boolean}
 */
function isRecordLike({ columns, labelled, weight }, list, { page }) {
  if (labelled < MIN_LABELLED.unexpected || !page) return false;
  if (!list) return weight / page.weight >= MIN_LABELLED_SHARE;
  const values = new Set(columns.map((column) => String(column.values[0])));
  const isOwnRows =
    list.rows > 1 &&
    list.columns.length <= 2 &&
    share(list.columns.at(-1)?.values ?? [], (value) => values.has(String(value))) > 0.5;
  const lengths = columns.map((column) => String(column.values[0]).length);
  const isSeries = list.columns.at(-1)?.values.every((value) => typeof value === "number");
  // A glossary has long definitions throughout, and a price list has numbers.
  return isOwnRows
    ? !isSeries && share(lengths, (length) => length <= 40) >= 0.5 && list.rows <= 30
    : weight / page.weight > 1.5 * list.score && list.rows > 1;
}

/** @type {(records: Records, expectsRecord: boolean) => Promise<Answer>} */
async function answerUnaided(records, expectsRecord) {
  const { survey, page } = records;
  const lists = { strategies: ranked(survey.strategies), args: survey.args };
  const [best] = lists.strategies.filter(({ score }) => score >= MIN_SCORE.draft);
  const isDominant = best && best.score >= DOMINANT.score && best.rows >= DOMINANT.rows;
  if (!page) {
    const hasOnlyDetails =
      !best ||
      (best.columns.length === 1 && !best.data?.hasPages) ||
      (expectsRecord && records.origin.args.some(({ name }) => name === "id"));
    const record = hasOnlyDetails ? records.ofData([]) : undefined;
    return record ? records.answer([record]) : lists;
  }
  if (isDominant && (best.columns.length > 2 || !best.dom)) return lists;
  await records.visit.restore();
  const found = await labelledColumns(page, records.read);
  const isExpected =
    expectsRecord && !isDominant && (found.labelled >= MIN_LABELLED.expected || (!best && found.columns.length > 0));
  return isExpected || isRecordLike(found, best, survey) ? records.answer([records.ofElements(found.columns)]) : lists;
}

/** @type {(visit: Visit, question: Question, survey: Survey) => Promise<Answer>} */
export async function answer(visit, question, survey) {
  // The lists on an error page or a sign-in page are not what was asked for.
  if (Number(survey.status) >= 400 || survey.login === "required") return { strategies: [], args: survey.args };
  const records = new Records(visit, question, survey);
  const examples = Object.entries(question.examples).map(([name, text]) => new Example(name, text));
  if (examples.length) return answerExamples(records, examples, question.others.length + question.marked.length > 0);
  const namesRecord = question.marked.some(({ name }) => /(^|_)(id|slug|sku|number|key)$/i.test(name));
  return answerUnaided(records, question.others.length > 0 || namesRecord);
}
