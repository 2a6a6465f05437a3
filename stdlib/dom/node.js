// The `Node` interface, and the nodes that are neither elements nor documents.

import { nodeList } from "./collections.js";
import { cached, declare, ID, TREE } from "./interface.js";
import { COMMENT, DOCTYPE, DOCUMENT, ELEMENT, FRAGMENT, INSTRUCTION, NONE, TEXT, upper, words } from "./names.js";
import { idMethods, parentGetters, selectorMethods, siblingGetters } from "./query.js";
import { baseUrl } from "./urls.js";

/** @typedef {import("./tree.js").Tree} Tree */

/** @type {Record<number, string>} */
const FIXED_NAMES = {
  [TEXT]: "#text",
  [COMMENT]: "#comment",
  [DOCUMENT]: "#document",
  [FRAGMENT]: "#document-fragment",
};

/** The names of the node types, in the order of their numbers, from 1. */
export const NODE_TYPES = words(`ELEMENT ATTRIBUTE TEXT CDATA_SECTION ENTITY_REFERENCE ENTITY PROCESSING_INSTRUCTION
  COMMENT DOCUMENT DOCUMENT_TYPE DOCUMENT_FRAGMENT NOTATION`);

const POSITION = {
  DISCONNECTED: 1,
  PRECEDING: 2,
  FOLLOWING: 4,
  CONTAINS: 8,
  CONTAINED_BY: 16,
  IMPLEMENTATION_SPECIFIC: 32,
};

/** @param {Tree} tree @param {number} id */
export const tagName = (tree, id) => (tree.foldsCase(id) ? upper(tree.name(id)[0]) : tree.name(id)[0]);

/**
 * Returns the number of `node` in `tree`, or `NONE` if it belongs to another tree.
 * @param {Tree} tree
 * @param {any} node
 * @returns {number}
 */
function numberIn(tree, node) {
  if (!node?.[TREE]) throw new TypeError("parameter 1 is not of type 'Node'.");
  return node[TREE] === tree ? node[ID] : NONE;
}

/** @param {Tree} tree @param {number} id @param {unknown} other */
function compareDocumentPosition(tree, id, other) {
  const mine = tree.path(id).reverse();
  const theirs = tree.path(numberIn(tree, other)).reverse();
  if (mine[0] !== theirs[0]) return tree.refuse("the order of nodes in different trees");
  const fork = mine.findIndex((node, depth) => node !== theirs[depth]);
  if (fork < 0) return mine.length === theirs.length ? 0 : POSITION.CONTAINED_BY | POSITION.FOLLOWING;
  if (fork === theirs.length) return POSITION.CONTAINS | POSITION.PRECEDING;
  const first = tree.childNodes(mine[fork - 1]).find((child) => child === mine[fork] || child === theirs[fork]);
  return first === mine[fork] ? POSITION.FOLLOWING : POSITION.PRECEDING;
}

export const Node = declare("Node", null, {
  get: {
    ...cached({ childNodes: (tree, id) => nodeList(tree, tree.childNodes(id)) }),
    nodeType: (tree, id) => tree.type(id),
    nodeName: (tree, id) => FIXED_NAMES[tree.type(id)] ?? tagName(tree, id),
    nodeValue: (tree, id) => ([TEXT, COMMENT, INSTRUCTION].includes(tree.type(id)) ? tree.text(id) : null),
    textContent: (tree, id) => tree.text(id),
    baseURI: baseUrl,
    isConnected: (tree, id) => tree.isConnected(id),
    ownerDocument(tree, id) {
      if (!tree.isConnected(id)) tree.refuse("the ownerDocument of template content");
      return id === 0 ? null : tree.wrap(0);
    },
    parentNode: (tree, id) => tree.wrap(tree.parent(id)),
    parentElement(tree, id) {
      const parent = tree.parent(id);
      return parent !== NONE && tree.type(parent) === ELEMENT ? tree.wrap(parent) : null;
    },
    firstChild: (tree, id) => tree.wrap(tree.first(id)),
    lastChild: (tree, id) => tree.wrap(tree.last(id)),
    nextSibling: (tree, id) => tree.wrap(tree.next(id)),
    previousSibling: (tree, id) => tree.wrap(tree.previous(id)),
  },
  call: {
    compareDocumentPosition,
    contains: (tree, id, other) => other != null && tree.path(numberIn(tree, other)).includes(id),
    getRootNode: (tree, id) => tree.wrap(tree.path(id).at(-1)),
    hasChildNodes: (tree, id) => tree.first(id) !== NONE,
    isSameNode: (tree, id, other) => other === tree.wrap(id),
  },
  refused: `appendChild cloneNode insertBefore isDefaultNamespace isEqualNode lookupNamespaceURI lookupPrefix normalize
    removeChild replaceChild addEventListener removeEventListener dispatchEvent when`,
});

for (const holder of [Node, Node.prototype]) {
  for (const [index, name] of NODE_TYPES.entries()) holder[`${name}_NODE`] = index + 1;
  for (const [name, bit] of Object.entries(POSITION)) holder[`DOCUMENT_POSITION_${name}`] = bit;
}

const CharacterData = declare("CharacterData", Node, {
  get: { ...siblingGetters, data: (tree, id) => tree.text(id), length: (tree, id) => tree.text(id).length },
  refused: "after appendData before deleteData insertData remove replaceData replaceWith substringData",
});

/** The interfaces of nodes other than elements and documents, by node type. */
export const LEAF_INTERFACES = {
  [TEXT]: declare("Text", CharacterData, {
    get: { wholeText: (tree, id) => tree.text(id) },
    refused: "assignedSlot splitText",
  }),
  [COMMENT]: declare("Comment", CharacterData, {}),
  [INSTRUCTION]: declare("ProcessingInstruction", CharacterData, {
    get: { target: (tree, id) => tree.name(id)[0] },
    refused: "sheet",
  }),
  [DOCTYPE]: declare("DocumentType", Node, {
    get: { name: (tree, id) => tree.name(id)[0], textContent: () => null },
    refused: "publicId systemId after before remove replaceWith",
  }),
  [FRAGMENT]: declare("DocumentFragment", Node, {
    get: parentGetters,
    call: { ...selectorMethods, ...idMethods },
    refused: "append moveBefore prepend replaceChildren",
  }),
};
