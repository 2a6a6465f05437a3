// Uses examples to choose a list, and to find and name its columns. The examples are one item's values.
import { dataValue } from "../../../stdlib/plans/data.js";
import { convert } from "../../../stdlib/plans/values.js";
import { uniqueName } from "../column-names.js";
import { countDistinct, fold, nonNull, share, sum, topBy } from "../common.js";
import { fieldsOf, plainRule } from "../data/columns.js";
import { placeOf } from "../dom/columns.js";
import { fieldCandidates, pickNode } from "../dom/selectors.js";
import { contains, readNode } from "../dom/tree.js";
import { placesOf } from "./places.js";

/** @import { Column, Node, Scope, Strategy } from "../types.js" */
/** @import { Example } from "./match.js" */
/** @import { Place } from "./places.js" */
/** @typedef {{column: Column, score: number}} Candidate */

const MAX_PLACES = 16;
const MAX_SELECTORS = 14;
/** How many items are tried as the one that the examples are from. */
const MAX_ITEMS_TRIED = 3;
/** How many items a selector is tried on. */
const SAMPLE_SIZE = 40;
/**
 * A candidate scores from 0.5 to 1 for each item that it reads, on average. These add to that or take from it: reading an
 * element of another field, its conversion's cost, its selector's rank, all its values being equal, and being a column
 * that the forge had found by itself.
 */
const WEIGHTS = { neighbour: -0.5, cost: -0.03, rank: -0.002, constant: -0.15, known: 0.06 };

/** @type {(example: Example, values: any[], isNeighbour?: (index: number) => boolean) => number} */
function scoreOf(example, values, isNeighbour = () => false) {
  const sample = values.slice(0, SAMPLE_SIZE);
  const each = sample.map((value, at) =>
    value === null ? 0 : isNeighbour(at) ? WEIGHTS.neighbour : 0.5 + example.likeness(value) / 2,
  );
  return sum(each) / sample.length + (countDistinct(nonNull(sample)) === 1 ? WEIGHTS.constant : 0);
}

/**
 * The columns that would read a place, one for each selector that finds it.
 * @type {(dom: NonNullable<Strategy["dom"]>, scope: Scope, index: number, place: Place, example: Example) => Candidate[]}
 */
function candidatesAt({ tree, slots }, scope, index, { node, rule, cost }, example) {
  const root = /** @type {Node} */ (scope.nodes[index]);
  const selectors = [];
  for (const selector of node === root ? [] : fieldCandidates(node, root, tree)) {
    if (pickNode(tree, root, selector, rule) === node && selectors.push(selector) >= MAX_SELECTORS) break;
  }
  // The fields that the example's item has elsewhere, or lacks, are the example's neighbours.
  const others = slots.filter((slot) => !slot[index] || !(contains(slot[index], node) || contains(node, slot[index])));
  const own = slots.filter((slot) => slot[index] === node);
  return (node === root ? [undefined] : selectors).map((selector, rank) => {
    const nodes = scope.nodes.map((item) => (selector ? pickNode(tree, item, selector, rule) : item));
    const values = nodes.map((found) => found && convert(readNode(found, rule, tree.base), rule));
    const isNeighbour = (/** @type {number} */ at) =>
      !own.some((slot) => slot[at] === nodes[at]) &&
      others.some(
        (slot) => slot[at] === nodes[at] && (slot[index] || (!rule.link && nodes[at]?.classes[0] !== node.classes[0])),
      );
    const column = { name: example.name, rule: { ...scope.rule, ...(selector && placeOf(selector)), ...rule }, values };
    return { column, score: scoreOf(example, values, isNeighbour) + WEIGHTS.cost * cost + WEIGHTS.rank * rank };
  });
}

/** @type {(strategy: Strategy, index: number, example: Example) => Candidate[]} */
function candidatesFor({ columns, dom, data, urls }, index, example) {
  const base = urls[urls.length - 1];
  const isIt = (/** @type {Column} */ { values }) =>
    example.is(values[index]) || (/^\//.test(example.text) && URL.parse(example.text, base)?.href === values[index]);
  const fields = data ? fieldsOf(data.items.slice(0, columns[0].values.length), [], []) : [];
  const unchosen = fields.map((field) => ({
    name: field.name,
    rule: plainRule(field),
    values: field.values.map((_, at) => dataValue(data?.items[at], plainRule(field), base)),
  }));
  const known = [...columns, ...unchosen].filter(isIt).map((column) => {
    const isNamed = fold(column.name).includes(fold(example.name));
    return {
      column: { ...column, name: example.name },
      score: scoreOf(example, column.values) + WEIGHTS.known * (1 + Number(isNamed)),
    };
  });
  if (!dom) return known;
  const found = dom.scopes.flatMap((scope) => {
    const root = scope.nodes[index];
    const places = root ? topBy(placesOf(dom.tree, root, example), MAX_PLACES, (place) => -place.cost) : [];
    return places.flatMap((place) => candidatesAt(dom, scope, index, place, example));
  });
  return [...known, ...found];
}

/** How many of the examples each item seems to hold. @type {(strategy: Strategy, examples: Example[]) => number[]} */
function countsOf({ columns, dom, data }, examples) {
  return columns[0].values.map((_, at) => {
    const nodes = nonNull(dom?.scopes.map((scope) => scope.nodes[at]) ?? []);
    const text = `${columns.map(({ values }) => values[at])} ${nodes.map((node) => node.text)} ${data ? JSON.stringify(data.items[at]) : ""}`;
    const inAttributes = (/** @type {Example} */ example) =>
      nodes.some(({ index, end }) =>
        dom?.tree.nodes
          .slice(index, end)
          .some(({ attrs }) =>
            Object.entries(attrs).some(
              ([name, value]) =>
                example.is(/^(href|src)$/.test(name) ? URL.parse(value, dom.tree.base)?.href : value) ||
                example.is(value),
            ),
          ),
      );
    const isWhole = (/** @type {Example} */ example) => columns.some(({ values }) => example.is(values[at]));
    return sum(
      examples.map((example) => (isWhole(example) ? 1.1 : Number(example.isIn(text) || inAttributes(example)))),
    );
  });
}

/**
 * The strategy with the examples' columns first, or undefined if no one item has them all. Its score is then in
 * proportion to how well the other items fill those columns.
 * @type {(strategy: Strategy, examples: Example[]) => (Strategy & {fit: number}) | undefined}
 */
export function withExamples(strategy, examples) {
  const counts = countsOf(strategy, examples);
  const indexes = topBy(
    [...counts.keys()].filter((at) => counts[at] >= examples.length),
    MAX_ITEMS_TRIED,
    (at) => counts[at],
  );
  for (const index of indexes) {
    const best = nonNull(
      examples.map((example) => topBy(candidatesFor(strategy, index, example), 1, ({ score }) => score)[0]),
    );
    if (best.length < examples.length) continue;
    const named = best.map(({ column }) => column);
    const taken = new Set(named.map(({ name }) => name));
    const isRepeat = (/** @type {Column} */ { values }) =>
      named.some((column) => share(values, (value, at) => fold(value) === fold(column.values[at])) > 0.9) ||
      examples.some((example) => example.is(values[index]) && example.number !== undefined);
    const others = strategy.columns.filter(
      (column) =>
        !isRepeat(column) && !(taken.has(column.name) && examples.some((example) => example.is(column.values[index]))),
    );
    const fit = Math.max(0, sum(best.map(({ score }) => score)) / best.length);
    const columns = [
      ...named,
      ...others.map((column) => ({ ...column, name: uniqueName([column.name, `other_${column.name}`], taken) })),
    ];
    return { ...strategy, columns, fit, score: strategy.score * fit };
  }
  return undefined;
}
