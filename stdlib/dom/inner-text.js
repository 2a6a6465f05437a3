// `innerText`, computed without a layout engine.

import { boxOf, restyled } from "./boxes.js";
import { DOUBT, drawnChildren, Flow, isInline } from "./flow.js";

/** @typedef {import("./tree.js").Tree} Tree */
/** @typedef {import("./boxes.js").Box} Box */

/** @param {Tree} tree @param {number} id */
export function innerText(tree, id) {
  // An option is drawn by its select, and has no box of its own.
  if (!tree.shown || !tree.isConnected(id) || tree.tag(id) === "option") return tree.text(id);
  tree.innerTextReads().add(id);

  // Whether a space at the edge of an inline element shows depends on its neighbours, so its whole block is laid out.
  let block = id;
  /** @type {Box | undefined} */
  let box;
  /** @type {Box | undefined} */
  let blockBox;
  let inDoubt = false;
  const path = tree.path(id).reverse().slice(1);
  for (const node of path) {
    box = boxOf(tree, node, box);
    if (box.display === "none") return tree.text(id);
    inDoubt ||= restyled(tree).has(node);
    if (!blockBox || !isInline(box)) [block, blockBox] = [node, box];
  }
  if (path.some((node, depth) => isFolded(tree, node, path[depth + 1]))) return "";
  const flow = tree.memo("flow", block, () => new Flow(tree, block, /** @type {Box} */ (blockBox)));
  const range = flow.ranges.get(id);
  if (!range) return tree.text(id);

  let text = "";
  let breaks = 0;
  for (const item of flow.items.slice(...range)) {
    if (item === DOUBT) inDoubt = true;
    else if (typeof item === "number") breaks = Math.max(breaks, item);
    else if (item) {
      text += text ? "\n".repeat(breaks) + item : item;
      breaks = 0;
    }
  }
  if (inDoubt) tree.note("element.innerText, which the page's styles affect");
  return text;
}

/**
 * Whether `parent` keeps `child` laid out but unseen, as a closed `<details>` does.
 * @param {Tree} tree @param {number} parent @param {number | undefined} child
 */
function isFolded(tree, parent, child) {
  if (child === undefined || !tree.tag(parent)) return false;
  if (tree.keyword(parent, "hidden") === "until-found") return true;
  return tree.tag(parent) === "details" && !tree.has(parent, "open") && drawnChildren(tree, parent)[0] !== child;
}
