// Every way to read an old column from a list of the new page, with the type that the column has.
import { dataValue } from "../../../stdlib/plans/data.js";
import { convert } from "../../../stdlib/plans/values.js";
import { groupsOf, isRecord, nonNull, share } from "../common.js";
import { fieldsOf as dataFieldsOf, plainRule } from "../data/columns.js";
import { columnOf } from "../dom/columns.js";
import { fieldOf, fieldsOf, urlFields } from "../dom/fields.js";
import { nameOf } from "../dom/names.js";
import { contains } from "../dom/tree.js";
import { numberRule } from "../numbers.js";
import { isBlank } from "./likeness.js";
import { markupOf } from "./marks.js";

/** @import { ElementRule, Rule } from "../../../stdlib/plan.js" */
/** @import { Field } from "../dom/fields.js" */
/** @import { Node, Scope, Strategy } from "../types.js" */
/** @import { Marks } from "./marks.js" */
/**
 * @typedef {object} Candidate
 * @property {any[]} values
 * @property {Marks} marks
 * @property {() => Rule | undefined} rule Finding a selector is slow, and there may be none.
 * @property {boolean} [needsProof] Whether only the values of the same items can show it right, as with another scale.
 * @property {boolean} [isOld] Whether it is the column's own rule, which still reads something.
 * @typedef {{name: string, rule: Record<string, any>, values: any[], marks: Marks}} OldColumn
 */

const CUTS = ["line", "part", "after", "before", "match"];
const AMOUNTS = ["as", "decimal", "unit"];
const MAX_WRAPPERS = 2;
const SCALES = [0.01, 100, 0.001, 1000];

/** @type {(rule: Record<string, any>, names: string[]) => Record<string, any>} */
const pick = (rule, names) => Object.fromEntries(Object.entries(rule).filter(([name]) => names.includes(name)));

/** @param {unknown[]} values */
export const typeOf = (values) => {
  const types = values
    .filter((value) => !isBlank(value))
    .map((value) => (Array.isArray(value) ? "array" : typeof value));
  return groupsOf(types, String).sort((a, b) => b.length - a.length)[0]?.[0];
};

/** The fields of a part of each item, those that the forge would not choose too. @type {(dom: NonNullable<Strategy["dom"]>, scope: Scope) => Field[]} */
function fieldsIn({ tree }, scope) {
  const found = fieldsOf(tree, { nodes: scope.nodes }, scope.rule.label);
  const within = (/** @type {Node | null | undefined} */ node, /** @type {number} */ at) => {
    const root = scope.nodes[at];
    return node && root && contains(root, node) ? node : null;
  };
  const wholes = found.flatMap(({ nodes }) => {
    const levels = [nodes];
    while (levels.length <= MAX_WRAPPERS)
      levels.push(levels[levels.length - 1].map((node, at) => within(node?.parent, at)));
    return levels;
  });
  const links = scope.nodes.map(
    (root) => (root && tree.nodes.slice(root.index, root.end).find(({ tag }) => tag === "a")) ?? null,
  );
  const distinct = groupsOf(
    [...wholes, scope.nodes, links].filter((nodes) => nodes.some(Boolean)),
    (nodes) => String(nodes.map((node) => node?.index)),
  );
  return [...found, ...distinct.map(([nodes]) => fieldOf(tree, nodes, {})), ...urlFields(tree, links)];
}

/** @type {(strategy: Strategy) => (old: OldColumn) => Candidate[]} */
function elementCandidates({ dom, columns }) {
  if (!dom) return () => [];
  const fields = dom.scopes.flatMap((scope, at) =>
    fieldsIn(dom, scope).map((field) => {
      const markup = markupOf(field.nodes, scope.nodes, `${scope.rule.header ? "" : at} ${JSON.stringify(field.rule)}`);
      const label = scope.rule.header ?? scope.rule.label ?? field.label;
      // A cell's place is its header.
      return {
        scope,
        field,
        marks: {
          name: nameOf(field),
          label,
          ...markup,
          place: scope.rule.header && !markup.place?.match(/^\d/) ? undefined : markup.place,
        },
      };
    }),
  );
  const claimed = new Set(dom.slots.flat());
  const own = columns.map(({ name, rule, values }) => {
    const { header, label = "" } = /** @type {ElementRule} */ (rule);
    return { marks: { name, label: header ?? label }, values, rule: () => rule };
  });
  return (old) => [
    ...own,
    ...fields.flatMap(({ scope, field, marks }) => {
      const cuts = [{}, pick(old.rule, CUTS)].filter(
        (cut, at) => at === 0 || (Object.keys(cut).length && !field.rule.link),
      );
      return cuts.map((cut) => {
        const rule = { ...field.rule, ...cut };
        const texts =
          Object.keys(cut).length && !field.lists ? fieldOf(dom.tree, field.nodes, rule).texts : field.texts;
        const read = numberRule({ name: "", texts, reader: field.reader });
        const asNumber = read.as ? read : { as: "number", ...pick(old.rule, AMOUNTS) };
        const amount =
          typeOf(old.values) === "number" ? asNumber : typeOf(old.values) === "boolean" ? { as: "boolean" } : undefined;
        const place = () =>
          columnOf(dom.tree, { ...field, rule, texts, name: "", reader: undefined }, scope, claimed)?.rule;
        return {
          marks,
          values: amount ? texts.map((text) => convert(text, /** @type {ElementRule} */ (amount))) : texts,
          rule: () =>
            nonNull([place()]).map((found) => /** @type {Rule} */ ({ .../** @type {object} */ (found), ...amount }))[0],
        };
      });
    }),
  ];
}

/** The ways to make an old address of a field's value. @type {(old: OldColumn, values: any[]) => object[]} */
function addressRules(old, values) {
  const addresses = old.values.filter((value) => /^https?:\/\//.test(value)).slice(0, 5);
  const halves = addresses.flatMap((address) =>
    nonNull(values).flatMap((value) => {
      const [origin, rest] = [new URL(address).origin, address.slice(new URL(address).origin.length)];
      const at = isRecord(value) || String(value) === "" ? -1 : rest.lastIndexOf(String(value));
      return at < 0 ? [] : [[origin + rest.slice(0, at), rest.slice(at + String(value).length)]];
    }),
  );
  const common = groupsOf(halves, String).filter((same) => same.length > addresses.length / 2);
  return common.slice(0, 1).map(([between]) => ({ between }));
}

/** @type {(strategy: Strategy) => (old: OldColumn) => Candidate[]} */
function dataCandidates({ data, columns, urls }) {
  const items = data?.items.slice(0, columns[0].values.length) ?? [];
  const fields = dataFieldsOf(items, [], []);
  const own = columns.map(({ name, rule, values }) => ({ marks: { name, label: "" }, values, rule: () => rule }));
  return (old) => [
    ...own,
    ...fields.flatMap((field) => {
      const { path, ...plain } = plainRule(field);
      const [wanted, given] = [typeOf(old.values), typeOf(field.values)];
      const conversions = [
        plain,
        ...("path" in old.rule ? [pick(old.rule, [...CUTS, ...AMOUNTS, "scale", "between"])] : []),
        ...(wanted === "number" && given === "string" ? [{ as: "number" }] : []),
        ...(wanted === "number" ? SCALES.map((scale) => ({ scale })) : []),
        ...(wanted === "string" && given === "number" ? [{ as: "text" }] : []),
        ...(wanted === "string" && share(field.values, (value) => /^\//.test(value)) > 0.5 ? [{ as: "url" }] : []),
        ...addressRules(old, field.values),
      ];
      return conversions.map((conversion) => {
        const rule = /** @type {Rule} */ ({ path, ...conversion });
        const needsProof = "scale" in conversion && conversion.scale !== old.rule.scale;
        return {
          marks: { name: field.name, label: String(field.path.findLast((step) => typeof step === "string") ?? "") },
          needsProof,
          values: items.map((item) => dataValue(item, rule, urls[urls.length - 1])),
          rule: () => rule,
        };
      });
    }),
  ];
}

/**
 * Returns a function that gives an old column's candidates, after those that it is given. Rules that give the same values
 * read one field, and the first stands for them.
 * @type {(strategy: Strategy) => (old: OldColumn, given: Candidate[]) => Candidate[]}
 */
export function candidatesIn(strategy) {
  const candidatesFor = (strategy.dom ? elementCandidates : dataCandidates)(strategy);
  return (old, given) => {
    const all = [...given, ...candidatesFor(old)].filter(({ values }) => typeOf(values) === typeOf(old.values));
    return groupsOf(all, ({ values }) => JSON.stringify(values)).map((same) => {
      const [first, named] = [same[0], same.find(({ isOld }) => !isOld) ?? same[0]];
      const rule = () => same.reduce((/** @type {Rule | undefined} */ found, it) => found ?? it.rule(), undefined);
      const { name, label } = named.marks;
      const marks = (same.find((it) => it.marks.names) ?? same.findLast((it) => it.marks.label) ?? named).marks;
      return { ...first, rule, marks: { ...marks, name, label: label || marks.label } };
    });
  };
}
