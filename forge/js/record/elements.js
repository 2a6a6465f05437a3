// Drafts a record from a page's elements: the values that the user gave as examples, or else those that the page labels.
//
// Every way of reading an example is a candidate. Each is tried on every address, and the most trusted one that gives
// likely values wins: a label, then structured data, then a name in the markup, and last a position.
import { linkedThings, linkedValue } from "../../../stdlib/plans/data.js";
import { readRecord } from "../../../stdlib/plans/in-page.js";
import { leavesOf, pathOf } from "../../../stdlib/plans/paths.js";
import { convert } from "../../../stdlib/plans/values.js";
import { uniqueName } from "../column-names.js";
import { countDistinct, fold, groupsOf, nonNull, share, snakeCase, sum, topBy } from "../common.js";
import { PERIPHERAL } from "../dom/tree.js";
import { placesOf } from "../examples/places.js";
import { CURRENCY, numberRule, readerFor } from "../numbers.js";
import { isSecretName } from "../secrets.js";
import { labelsNear, markedLabels, rulesFor } from "./labels.js";
import { pageSelectors } from "./selectors.js";

/** @import { ElementRule } from "../../../stdlib/plan.js" */
/** @import { Example } from "../examples/match.js" */
/** @import { Survey } from "../survey.js" */
/** @import { Column } from "../types.js" */
/** @import { Visit } from "../visit.js" */
/**
 * @typedef {{rule: ElementRule, trust: number, isSure?: boolean}} Candidate `isSure` says that it is a marked label.
 * @typedef {(rules: ElementRule[]) => Promise<{cell: any, hasLabel: boolean}[]>} Reader Reads the open page.
 * @typedef {NonNullable<Survey["page"]> & {title: string}} Page
 */

/** Structured data is often stale where money is concerned, so there it is the last resort. */
const TRUST = {
  label: 10,
  possibleLabel: 3,
  linked: 7.5,
  meta: 5,
  title: 3,
  staleData: 1,
  peripheral: -3,
  heading: 4.5,
  inner: -0.4,
  named: 1,
};
/**
 * What the other addresses add: for a value at all, for one like the example, and for one that other candidates give too.
 * A constant loses where other candidates vary, and a text that is on every page is likely a label after all.
 */
const EVIDENCE = { found: 3, alike: 4, votes: 2, constant: -5, recurringLabel: 3.5 };
/** A longer text that holds a column's name, such as "More about the author", is no label for it. */
const MAX_NAMED_WORDS = 3;
const MAX_PLACES = 14;
const MAX_COLUMNS = 30;
const MAX_VALUE_LENGTH = 2000;

/** @type {(visit: Visit, deep: boolean) => Reader} */
export const readerOf = (visit, deep) => async (rules) => {
  const { cells, hasLabel, linked, url } = await visit.page.eval(readRecord, { live: visit.isBrowser, deep, rules });
  const things = linkedThings(linked);
  return rules.map((rule, at) => ({
    cell: rule.linked ? linkedValue(things, rule, url) : cells[at],
    hasLabel: hasLabel[at],
  }));
};

/** @type {(cell: any, rule: ElementRule) => any} */
const cellValue = (cell, rule) => (rule.linked ? cell : convert(cell, rule));

/** The candidates in JSON-LD, `<meta>` elements and the page's title. @type {(page: Page, example: Example) => Candidate[]} */
function structuredCandidates({ things, properties, title }, example) {
  const linked = things.flatMap((thing) =>
    leavesOf(thing)
      .filter(
        ({ path, value }) =>
          example.is(value) &&
          thing["@type"] !== "BreadcrumbList" &&
          path.every((step) => typeof step === "string" || step === 0),
      )
      .map(({ path, value }) => {
        const rule = {
          linked: pathOf([thing["@type"], ...path]),
          ...(example.number !== undefined && typeof value === "string" && { as: /** @type {const} */ ("number") }),
        };
        return { rule, trust: (example.isMoney ? TRUST.staleData : TRUST.linked) + TRUST.inner * path.length };
      }),
  );
  const metas = Object.entries(properties)
    .filter(([name]) => /^[\w:.-]+$/.test(name))
    .map(([name, text]) => {
      return {
        rule: { at: `meta[property="${name}"]`, attribute: "content" },
        text,
        trust: example.isMoney ? TRUST.staleData : TRUST.meta,
      };
    });
  const texts = [...metas, { rule: { at: "title" }, text: title, trust: TRUST.title }];
  return [
    ...linked,
    ...texts.flatMap(({ rule, text, trust }) =>
      example.excerptsOf(text).map((excerpt) => ({ rule: { ...rule, ...excerpt.rule }, trust: trust - excerpt.cost })),
    ),
  ];
}

/** @type {(page: Page, example: Example, read: Reader) => Promise<Candidate[]>} */
async function candidatesFor(page, example, read) {
  const { tree } = page;
  const isNamed = (/** @type {string} */ text) =>
    fold(text).length > 2 &&
    text.split(" ").length <= MAX_NAMED_WORDS &&
    (fold(text).includes(fold(example.name)) || fold(example.name).includes(fold(text)));
  // A page's heading is trusted above a label, unless that has the column's own name or a form field.
  const byName = markedLabels(tree).filter((label) => isNamed(label.text));
  const isInHeading = (/** @type {import("../types.js").Node} */ node) =>
    byName.length === 0 &&
    !places.some((place) => place.node.tag === "input") &&
    [node, node.parent].some((it) => it?.tag === "h1");
  const penaltyOf = (/** @type {{node: import("../types.js").Node}} */ { node }) =>
    node.prominence > PERIPHERAL ? 0 : TRUST.peripheral;
  const places = topBy(
    placesOf(tree, tree.nodes[0], example),
    3 * MAX_PLACES,
    (place) => penaltyOf(place) - place.cost,
  );
  const selected = groupsOf(places, ({ node, rule }) => `${node.index} ${rule.link ?? rule.attribute} ${rule.struck}`)
    .slice(0, MAX_PLACES)
    .flatMap((same) =>
      pageSelectors(tree, same[0].node, same[0].rule).flatMap(({ at, trust }) =>
        same.map((place) => ({
          rule: { at, ...place.rule },
          trust:
            trust +
            penaltyOf(place) -
            place.cost +
            (isNamed(at) ? TRUST.named : 0) +
            (isInHeading(place.node) && place.cost < 1 ? TRUST.heading : 0),
        })),
      ),
    );

  // A checkbox has no text to be found by, so it is found by its label's likeness to the column's name.
  const near = groupsOf(places, (place) => place.node).flatMap(([{ node, rule }]) =>
    labelsNear(tree, node).map((label) => ({ label, tag: node.tag, link: rule.link })),
  );
  const labelled = groupsOf(
    [...near, ...byName.map((label) => ({ label, tag: "", link: undefined }))],
    ({ label, tag, link }) => `${label.node.index} ${label.text} ${tag === "a"} ${link}`,
  )
    .filter(([{ label }]) => !example.is(label.text))
    .flatMap(([{ label, tag, link }]) => {
      const isSure = label.isSure || isNamed(label.text);
      const inner = link ? [{ at: `[${link}]`, link }] : [{}, { own: true }, ...(tag === "a" ? [{ at: "a" }] : [])];
      const trust =
        (isSure ? TRUST.label : TRUST.possibleLabel) + penaltyOf(label) + (isNamed(label.text) ? TRUST.named : 0);
      return rulesFor(tree, label).flatMap((rule, rank) =>
        inner.map((part, step) => ({
          rule: { ...rule, ...part },
          isSure,
          trust: trust + TRUST.inner * (rank + Math.sign(step)),
        })),
      );
    });
  const cells = await read(labelled.map(({ rule }) => rule));
  const byLabel = labelled.flatMap((candidate, at) => {
    const excerpts =
      "link" in candidate.rule
        ? cells[at].cell
          ? [{ rule: {}, cost: 0 }]
          : []
        : example.excerptsOf(cells[at].cell, candidate.rule);
    // A label's value that only mentions the example is a passage, such as a description.
    const extra = Math.min(6, String(cells[at].cell).replace(/\s+/g, " ").length / (example.text.length + 40) - 1);
    return excerpts.map(({ rule, cost }) => ({
      ...candidate,
      rule: { ...candidate.rule, ...rule },
      trust: candidate.trust - 2 * cost - (cost ? Math.max(0, extra) : 0),
    }));
  });
  return [...byLabel, ...structuredCandidates(page, example), ...selected];
}

/**
 * Picks the best candidate, given what each read on the other addresses.
 * @type {(example: Example, candidates: Candidate[], others: {value: any, hasLabel: boolean}[][]) => Candidate | undefined}
 */
function bestOf(example, candidates, others) {
  if (others.length === 0) return topBy(candidates, 1, ({ trust }) => trust)[0];
  const valuesOf = (/** @type {number} */ at) => others.map((page) => page[at].value);
  const varies = (/** @type {number} */ at) => nonNull(valuesOf(at)).some((value) => !example.is(value));
  const scoreOf = (/** @type {number} */ at) => {
    const { trust, isSure, rule } = candidates[at];
    const each = others.map((page) => {
      const { value, hasLabel } = page[at];
      // A marked label that is absent or blank is an answer, and the value in its place on that page is a neighbour.
      if (value === null) return isSure && (!hasLabel || !rule.match) ? EVIDENCE.found + EVIDENCE.alike / 3 : 0;
      const votes = share(
        page.filter((other) => other.value !== null),
        (other) => fold(other.value) === fold(value),
      );
      return EVIDENCE.found + EVIDENCE.alike * example.likeness(value) + EVIDENCE.votes * votes;
    });
    const recurs = rule.label && !isSure && others.every((page) => page[at].hasLabel);
    return trust + sum(each) / others.length + (recurs ? EVIDENCE.recurringLabel : 0);
  };
  const scores = candidates.map((_, at) => scoreOf(at));
  // The most trusted way to read a value shows whether it varies. Records may share a value, such as their team.
  const [leader] = topBy([...candidates.keys()].filter(varies), 1, (at) => scores[at]);
  const isAlike =
    leader !== undefined && share(nonNull(valuesOf(leader)), (value) => example.likeness(value) > 0.6) > 0.5;
  const penalty = (/** @type {number} */ at) =>
    isAlike && !varies(at) && !candidates[at].isSure && candidates[leader].trust >= candidates[at].trust - 1
      ? EVIDENCE.constant
      : 0;
  return candidates[topBy([...candidates.keys()], 1, (at) => scores[at] + penalty(at))[0]];
}

/**
 * The columns for the user's examples. A column is undefined if its example is not on the page.
 * @param {Page} page
 * @param {Example[]} examples
 * @param {Reader} read
 * @param {(rules: ElementRule[]) => Promise<Awaited<ReturnType<Reader>>[]>} readOthers Reads each of the other addresses.
 * @returns {Promise<((Column & {trust: number}) | undefined)[]>}
 */
export async function exampleColumns(page, examples, read, readOthers) {
  const all = [];
  for (const example of examples) {
    const candidates = await candidatesFor(page, example, read);
    const cells = await read(candidates.map(({ rule }) => rule));
    const values = candidates.map(({ rule }, at) => cellValue(cells[at].cell, rule));
    all.push(
      candidates
        .map((candidate, at) => ({ ...candidate, value: values[at] }))
        .filter(
          ({ rule, value }) =>
            example.is(value) || (rule.link && value === URL.parse(example.text, page.tree.base)?.href),
        ),
    );
  }
  const flat = all.flat();
  const others = all.every((candidates) => candidates.length) ? await readOthers(flat.map(({ rule }) => rule)) : [];
  return all.map((candidates, index) => {
    const start = flat.indexOf(candidates[0]);
    const seen = others.map((cells) =>
      candidates.map(({ rule }, at) => ({
        value: cellValue(cells[start + at].cell, rule),
        hasLabel: cells[start + at].hasLabel,
      })),
    );
    const best = /** @type {(typeof flat)[0] | undefined} */ (bestOf(examples[index], candidates, seen));
    return best && { name: examples[index].name, rule: best.rule, values: [best.value], trust: best.trust };
  });
}

/**
 * The columns for the page's heading, its price, and each value that it labels.
 * @type {(page: Page, read: Reader) => Promise<{columns: Column[], labelled: number, weight: number}>} `labelled` counts
 *   the labels that have values, and `weight` is the length of their text.
 */
export async function labelledColumns({ tree, things }, read) {
  const labels = groupsOf(markedLabels(tree), ({ text }) => fold(text))
    .filter((same) => countDistinct(same.map(({ node }) => node.parent?.index)) <= 2)
    .map(([label]) => label);
  const rules = labels
    .filter(({ text }) => !isSecretName(text) && !/^search|^filter/i.test(text))
    .map((label) => rulesFor(tree, label)[0]);
  const main = tree.nodes.filter((node) => node.prominence > PERIPHERAL && node.text);
  const heading = main.find((node) => node.tag === "h1");
  const price = main.find(
    (node) =>
      node.text.length < 24 &&
      CURRENCY.test(node.text) &&
      /\d/.test(node.text) &&
      !node.piece.isStruck &&
      /price/i.test(`${node.classes} ${node.attrs.itemprop} ${node.attrs.id}`),
  );
  const selected = Object.entries({ title: heading, price }).flatMap(([name, node]) =>
    node
      ? pageSelectors(tree, node, {})
          .slice(0, 1)
          .map(({ at }) => ({ name, rule: { at } }))
      : [],
  );
  const [thing] = things.filter((it) => !/^(BreadcrumbList|WebSite|WebPage|Organization|ItemList)$/.test(it["@type"]));
  const linked = [
    "description",
    "sku",
    "brand.name",
    "author.name",
    "datePublished",
    "aggregateRating.ratingValue",
  ].map((path) => ({
    name: snakeCase(path.replace(/\.name$|^aggregateRating\.|Value$/g, "")),
    rule: { linked: pathOf([thing?.["@type"] ?? "", ...path.split(".")]) },
  }));
  /** @type {{name: string, rule: ElementRule}[]} */
  const wanted = [
    ...selected,
    ...rules.map((rule) => ({ name: snakeCase(rule.label ?? ""), rule })),
    ...(thing ? linked : []),
  ];
  const cells = await read(wanted.map(({ rule }) => rule));

  const found = wanted.map((column, at) => ({
    ...column,
    text: cellValue(cells[at].cell, column.rule),
    hasLabel: cells[at].hasLabel,
  }));
  const byLabel = found.filter(({ hasLabel, text }) => hasLabel && (text?.length ?? 0) <= MAX_VALUE_LENGTH);
  const isLabelled = (/** @type {typeof found[0]} */ { name, text }) =>
    byLabel.some((other) => other.name === name || (name !== "title" && other.text === text));
  const taken = new Set();
  const kept = found.filter(
    (column) =>
      byLabel.includes(column) ||
      (!column.rule.label && column.text !== null && typeof column.text !== "object" && !isLabelled(column)),
  );
  const columns = kept.slice(0, MAX_COLUMNS).map(({ name, rule, text }) => {
    const isText = typeof text === "string" && name !== "title" && !rule.linked;
    const as = !isText
      ? {}
      : /^(true|false)$/.test(text)
        ? { as: /** @type {const} */ ("boolean") }
        : numberRule({
            name,
            texts: [text],
            reader: /^\W*[\d.,\s]+\W*$/.test(text) || CURRENCY.test(text) ? readerFor([text], tree.lang) : undefined,
          });
    return { name: uniqueName([name], taken), rule: { ...rule, ...as }, values: [isText ? convert(text, as) : text] };
  });
  const filled = byLabel.filter(({ text }) => text !== null);
  return {
    columns,
    labelled: filled.length,
    weight: sum(filled.map(({ name, text }) => name.length + Math.min(text.length, 120))),
  };
}
