// `TreeWalker` and `NodeFilter`.

import { ID, TREE } from "./interface.js";
import { NONE } from "./names.js";
import { NODE_TYPES } from "./node.js";
import { isImplicitKey, refuse } from "./page.js";

const ACCEPT = 1;
const REJECT = 2;
const SKIP = 3;

export const NodeFilter = {
  FILTER_ACCEPT: ACCEPT,
  FILTER_REJECT: REJECT,
  FILTER_SKIP: SKIP,
  SHOW_ALL: 0xffffffff,
  ...Object.fromEntries(NODE_TYPES.map((name, index) => [`SHOW_${name}`, 1 << index])),
};

/**
 * A `TreeWalker` that only goes forward.
 * @param {any} root
 * @param {number} whatToShow
 * @param {any} filter A function, or an object with `acceptNode`.
 */
export function treeWalker(root, whatToShow = NodeFilter.SHOW_ALL, filter = null) {
  /** @type {import("./tree.js").Tree | undefined} */
  const tree = root?.[TREE];
  if (!tree) throw new TypeError("parameter 1 is not of type 'Node'.");

  const applyFilter = (/** @type {number} */ id) => {
    if (!(whatToShow & (1 << (tree.type(id) - 1)))) return SKIP;
    if (!filter) return ACCEPT;
    return Number(typeof filter === "function" ? filter(tree.wrap(id)) : filter.acceptNode(tree.wrap(id)));
  };

  const after = (/** @type {number} */ id) => {
    for (let at = id; at !== NONE && at !== root[ID]; at = tree.parent(at)) {
      const sibling = tree.next(at);
      if (sibling !== NONE) return sibling;
    }
    return NONE;
  };

  const walker = {
    root,
    whatToShow: whatToShow >>> 0,
    filter,
    currentNode: root,
    nextNode() {
      if (walker.currentNode[TREE] !== tree) tree.refuse("walking into another document");
      let at = walker.currentNode[ID];
      let verdict = ACCEPT;
      do {
        const child = verdict === REJECT ? NONE : tree.first(at);
        at = child === NONE ? after(at) : child;
        if (at === NONE) return null;
        verdict = applyFilter(at);
      } while (verdict !== ACCEPT);
      walker.currentNode = tree.wrap(at);
      return walker.currentNode;
    },
  };
  return new Proxy(walker, {
    get: (target, key) =>
      key in target || isImplicitKey(key) ? Reflect.get(target, key) : refuse(tree.page, `treeWalker.${key}`),
  });
}
