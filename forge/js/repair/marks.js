// What a field is known by, apart from its values: its label, its names in the markup, and its place in its item. A
// redesign seldom changes them all.
import { fold, share, snakeCase } from "../common.js";
import { ancestorsOf, contains } from "../dom/tree.js";

/** @import { Node } from "../types.js" */
/**
 * @typedef {object} Marks
 * @property {string} name What the forge would call it.
 * @property {string} label The header or the words that it stands beside.
 * @property {string[]} [names] The classes and the `itemprop` of its element and of those around it.
 * @property {string} [place] The way down to it from its item, with how it is read.
 */

/** What each agreement adds to a field's likeness. */
const EVIDENCE = {
  sameLabel: 0.35,
  otherLabel: -0.1,
  sameName: 0.2,
  sharedWord: 0.15,
  sameMarkup: 0.35,
  samePlace: 0.25,
};

/** @type {(nodes: (Node | null)[], roots: (Node | null)[], how: string) => Pick<Marks, "names" | "place">} */
export function markupOf(nodes, roots, how) {
  const chains = nodes.flatMap((node, at) => {
    const root = roots[at];
    return node && root ? [[node, ...ancestorsOf(node)].filter((it) => it !== root && contains(root, it))] : [];
  });
  const places = chains.map((chain) => String(chain.map((node) => node.parent?.children.indexOf(node))));
  const usual =
    [...Map.groupBy(places.keys(), (at) => places[at]).values()].sort((a, b) => b.length - a.length)[0]?.[0] ?? 0;
  const names = (chains[usual] ?? []).flatMap(({ classes, attrs }) => [
    ...classes,
    ...(attrs.itemprop ? [attrs.itemprop] : []),
  ]);
  return { names, place: `${places[usual]} ${how}` };
}

/** @param {string} text */
const wordsOf = (text) =>
  snakeCase(text)
    .split("_")
    .filter((word) => word.length > 2)
    .map((word) => word.replace(/s$/, ""));

/** The names that the forge gives a field of which it knows nothing. */
export const PLACEHOLDER = /^(second_|third_|other_)?(label|detail|note|text|number|value)\d*$/;

/** @type {(column: string, old: Marks, fresh: Marks) => number} */
export function evidenceOf(column, old, fresh) {
  const known = wordsOf(`${PLACEHOLDER.test(column) ? "" : column} ${old.label}`);
  const isSameName =
    !PLACEHOLDER.test(fresh.name) && [column, old.name].some((name) => name && fold(name) === fold(fresh.name));
  const hasSharedWord = wordsOf(`${fresh.name} ${fresh.label}`).some((word) => known.includes(word));
  const [byLabel] = [
    fold(old.label) && fold(old.label) === fold(fresh.label) && EVIDENCE.sameLabel,
    isSameName && EVIDENCE.sameName,
    hasSharedWord && EVIDENCE.sharedWord,
    old.label && fresh.label && EVIDENCE.otherLabel,
  ].filter(Boolean);
  const allNames = [...new Set([...(old.names ?? []), ...(fresh.names ?? [])])];
  const byMarkup =
    share(allNames, (name) => old.names?.includes(name) && fresh.names?.includes(name)) * EVIDENCE.sameMarkup;
  return Number(byLabel ?? 0) + byMarkup + (old.place && old.place === fresh.place ? EVIDENCE.samePlace : 0);
}
