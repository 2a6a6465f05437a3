// An element's attributes: `getAttribute` and its relatives, `attributes` and `dataset`.

import { List, withNames } from "./collections.js";
import { expose } from "./interface.js";
import { lower } from "./names.js";
import { sealed } from "./page.js";

/** @typedef {import("./tree.js").Tree} Tree */

/** @param {string} qualified @param {string} local */
export const prefixOf = (qualified, local) => (qualified === local ? null : qualified.slice(0, -local.length - 1));

/** @param {Tree} tree @param {number} id @param {unknown} name */
const foldCase = (tree, id, name) => (tree.foldsCase(id) ? lower(String(name)) : String(name));

const Attr = expose(class Attr {});
const DOMStringMap = expose(class DOMStringMap {});
const NamedNodeMap = expose(class NamedNodeMap extends List {});

/**
 * Adds members that `Object.keys` and `JSON.stringify` do not see.
 * @param {object} object
 * @param {object} members
 */
function defineHidden(object, members) {
  for (const [key, value] of Object.entries(members)) Object.defineProperty(object, key, { value });
  return object;
}

/** @param {Tree} tree @param {number} id */
const attributeNodes = (tree, id) =>
  tree.memo("attribute nodes", id, () =>
    tree.attributes(id).map(([name, localName, namespace, value]) => {
      const names = {
        name,
        nodeName: name,
        localName,
        prefix: prefixOf(name, localName),
        namespaceURI: namespace || null,
      };
      const values = { value, nodeValue: value, textContent: value };
      const node = defineHidden(new Attr(), {
        ...names,
        ...values,
        nodeType: 2,
        specified: true,
        ownerElement: tree.wrap(id),
      });
      return sealed(tree.page, "attr", node);
    }),
  );

/** @param {Tree} tree @param {number} id @param {unknown} namespace @param {unknown} local */
const indexIn = (tree, id, namespace, local) =>
  tree
    .attributes(id)
    .findIndex(([, localName, namespaceUri]) => localName === local && namespaceUri === (namespace ?? ""));

/** @satisfies {import("./interface.js").Methods} */
export const attributeMethods = {
  getAttribute: (tree, id, name) => tree.attribute(id, foldCase(tree, id, name)),
  hasAttribute: (tree, id, name) => tree.has(id, foldCase(tree, id, name)),
  hasAttributes: (tree, id) => tree.attributes(id).length > 0,
  getAttributeNames: (tree, id) => tree.attributes(id).map(([name]) => name),
  getAttributeNS: (tree, id, namespace, local) => tree.attributes(id)[indexIn(tree, id, namespace, local)]?.[3] ?? null,
  hasAttributeNS: (tree, id, namespace, local) => indexIn(tree, id, namespace, local) >= 0,
  getAttributeNode: (tree, id, name) =>
    attributeNodes(tree, id)[tree.attributes(id).findIndex((attribute) => attribute[0] === foldCase(tree, id, name))] ??
    null,
  getAttributeNodeNS: (tree, id, namespace, local) =>
    attributeNodes(tree, id)[indexIn(tree, id, namespace, local)] ?? null,
};

/** @param {Tree} tree @param {number} id */
export function attributeMap(tree, id) {
  const getNamedItem = attributeMethods.getAttributeNode.bind(null, tree, id);
  const getNamedItemNS = attributeMethods.getAttributeNodeNS.bind(null, tree, id);
  const map = new NamedNodeMap(attributeNodes(tree, id));
  defineHidden(map, { getNamedItem, getNamedItemNS });
  return withNames(map, (key) =>
    /^(set|remove)NamedItem/.test(key) ? tree.refuse(`attributes.${key}`) : getNamedItem(key),
  );
}

/** @param {Tree} tree @param {number} id */
export function dataset(tree, id) {
  const data = /** @type {Record<string, string>} */ (new DOMStringMap());
  for (const [name, , , value] of tree.attributes(id)) {
    if (name.startsWith("data-")) data[name.slice(5).replace(/-([a-z])/g, (_, letter) => letter.toUpperCase())] = value;
  }
  const edit = () => tree.refuse("changing element.dataset");
  return new Proxy(data, { set: edit, deleteProperty: edit });
}
