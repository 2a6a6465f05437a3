// Forms and their controls: ownership, labels, values and selection.

import { collection, namedControl, nodeList } from "./collections.js";
import { quote } from "./css.js";
import { cached } from "./interface.js";
import { collapse, isIndex, NONE } from "./names.js";
import { byId } from "./query.js";
import { integer, oneOf } from "./reflect.js";
import { documentUrl, reflectUrl } from "./urls.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./interface.js").Getters} Getters */

const LISTED = "button, fieldset, input, object, output, select, textarea";
const LABELABLE = "button, input:not([type=hidden i]), meter, output, progress, select, textarea";

const inputType = oneOf(
  "type",
  `hidden search tel url email password date month week time datetime-local number range color checkbox radio file
  submit image reset button`,
  "text",
);

/** @param {Tree} tree @param {number} id @param {string} tag */
const ancestor = (tree, id, tag) => tree.path(id).find((node) => tree.tag(node) === tag) ?? NONE;

/**
 * Notes a form that is opened among table rows. The parser leaves it empty but still associates the controls that
 * follow with it, and the tree does not record that.
 * @param {Tree} tree
 */
function noteMisplacedForm(tree) {
  const misplaced = tree.memo("stranded form", 0, () => tree.one(0, "table > form, tbody > form, tr > form"));
  if (misplaced !== NONE) tree.note("the controls of a form that is misplaced in a table");
}

/** @param {Tree} tree @param {number} id */
function formOwner(tree, id) {
  const name = tree.attribute(id, "form");
  const form = name === null ? ancestor(tree, id, "form") : byId(tree, 0, name);
  if (form === NONE) noteMisplacedForm(tree);
  return tree.tag(form) === "form" ? form : NONE;
}

/** @param {Tree} tree @param {number} form */
const controlsOf = (tree, form) =>
  tree.memo("controls", form, () =>
    tree.all(0, LISTED).filter((id) => formOwner(tree, id) === form && tree.keyword(id, "type") !== "image"),
  );

/** @param {Tree} tree @param {number} label */
function labelled(tree, label) {
  const name = tree.attribute(label, "for");
  const control = name === null ? tree.one(label, LABELABLE) : byId(tree, 0, name);
  return control !== NONE && tree.matches(control, LABELABLE) === 1 ? control : NONE;
}

/** @param {Tree} tree @param {number} id */
function inputValue(tree, id) {
  const type = inputType(tree, id);
  const value = tree.attribute(id, "value");
  if (type === "checkbox" || type === "radio") return value ?? "on";
  if (type === "range" || type === "color") return tree.refuse(`the value of a ${type} input`);
  if (type === "file" || !value) return "";
  if (/^(hidden|submit|image|reset|button)$/.test(type)) return value;
  if (type === "number") return /^-?(\d+|\d*\.\d+)(e[-+]?\d+)?$/i.test(value) ? value : "";
  const line = value.replace(/[\r\n]/g, "");
  if (/^(text|search|tel|password)$/.test(type)) return line;
  if (type === "url" || (type === "email" && !tree.has(id, "multiple"))) return line.trim();
  const isDate = type === "date" && new Date(value).toJSON()?.slice(0, 10) === value;
  if (!isDate) tree.note(`the value of a ${type} input`);
  return value;
}

/**
 * Of the radio buttons in a group that are marked as checked, the last wins.
 * @param {Tree} tree
 * @param {number} id
 */
function isChecked(tree, id) {
  if (!tree.has(id, "checked")) return false;
  const name = tree.attribute(id, "name");
  if (!name || inputType(tree, id) !== "radio" || !tree.isConnected(id)) return true;
  const group = tree.all(0, `input[type=radio i][checked][name=${quote(name)}]`);
  return group.findLast((radio) => formOwner(tree, radio) === formOwner(tree, id)) === id;
}

/** @param {Tree} tree @param {number} select */
const optionsOf = (tree, select) => tree.memo("option list", select, () => tree.all(select, "option"));

/** @param {Tree} tree @param {number} select */
const selectionOf = (tree, select) =>
  tree.memo("selection", select, () => {
    const marked = optionsOf(tree, select).filter((id) => tree.has(id, "selected"));
    if (tree.has(select, "multiple")) return marked;
    if (marked.length || integer("size", 0)(tree, select) > 1) return marked.slice(-1);
    const isEnabled = (/** @type {number} */ id) => !tree.matches(id, "[disabled], optgroup[disabled] > *");
    return optionsOf(tree, select).filter(isEnabled).slice(0, 1);
  });

/** @param {Tree} tree @param {number} id */
export const optionText = (tree, id) => collapse(tree.text(id));

/** @param {Tree} tree @param {number} id */
const optionValue = (tree, id) => tree.attribute(id, "value") ?? optionText(tree, id);

/** @param {Tree} tree @param {number} id */
const selectedIndex = (tree, id) => optionsOf(tree, id).indexOf(selectionOf(tree, id)[0]);

/** @type {Getters} */
export const ownedGetters = { form: (tree, id) => tree.wrap(formOwner(tree, id)) };

/** @type {Getters} */
export const controlGetters = {
  ...ownedGetters,
  labels(tree, id) {
    if (!tree.matches(id, LABELABLE)) return null;
    const labels = tree.all(0, "label").filter((label) => labelled(tree, label) === id);
    return nodeList(tree, labels);
  },
};

/** @type {Getters} */
export const labelGetters = { control: (tree, id) => tree.wrap(labelled(tree, id)) };

/** @type {Getters} */
export const inputGetters = { ...controlGetters, type: inputType, value: inputValue, checked: isChecked };

/** @type {Getters} */
export const formGetters = {
  ...cached({
    elements: (tree, id) =>
      collection(tree, controlsOf(tree, id), (name) => namedControl(tree, controlsOf(tree, id), name)),
  }),
  length: (tree, id) => controlsOf(tree, id).length,
  action: (tree, id) => (tree.attribute(id, "action")?.trim() ? reflectUrl(tree, id, "action") : documentUrl(tree)),
  method: oneOf("method", "post dialog", "get"),
  enctype: oneOf("enctype", "multipart/form-data text/plain", "application/x-www-form-urlencoded"),
};

/** @type {import("./interface.js").Lookup} */
export function formControl(tree, id, key) {
  if (isIndex(key)) return tree.wrap(controlsOf(tree, id)[Number(key)]);
  // Every member of a form is looked up here first. One that no control is named for cannot depend on their owners.
  const names = tree.memo("control names", 0, () => {
    return new Set(
      tree.all(0, LISTED).flatMap((control) => ["name", "id"].map((name) => tree.attribute(control, name))),
    );
  });
  return names.has(key) ? namedControl(tree, controlsOf(tree, id), key) : undefined;
}

/** @type {Getters} */
export const selectGetters = {
  ...controlGetters,
  ...cached({
    options: (tree, id) =>
      Object.defineProperty(collection(tree, optionsOf(tree, id)), "selectedIndex", { value: selectedIndex(tree, id) }),
    selectedOptions: (tree, id) => collection(tree, selectionOf(tree, id)),
  }),
  selectedIndex,
  length: (tree, id) => optionsOf(tree, id).length,
  size: integer("size", 0, 0),
  type: (tree, id) => (tree.has(id, "multiple") ? "select-multiple" : "select-one"),
  value: (tree, id) => (selectionOf(tree, id).length ? optionValue(tree, selectionOf(tree, id)[0]) : ""),
};

/** @type {import("./interface.js").Lookup} */
export const selectOption = (tree, id, key) =>
  (isIndex(key) && tree.wrap(optionsOf(tree, id)[Number(key)])) || undefined;

/** @type {Getters} */
export const optionGetters = {
  text: optionText,
  value: optionValue,
  label: (tree, id) => tree.attribute(id, "label") ?? optionText(tree, id),
  index(tree, id) {
    const select = ancestor(tree, id, "select");
    return select === NONE ? 0 : optionsOf(tree, select).indexOf(id);
  },
  selected(tree, id) {
    const select = ancestor(tree, id, "select");
    return select === NONE ? tree.has(id, "selected") : selectionOf(tree, select).includes(id);
  },
};
