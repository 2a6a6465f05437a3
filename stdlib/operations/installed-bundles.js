// Installs each bundle of page code in a document once, so that later calls send only its key and their arguments.

/** What a call by key gives in a document that lacks the bundle. It has then done nothing. */
export const MISSING = "\0missing";

const INSTALLED = 'globalThis[Symbol.for("tap.bundles")]';

/** @type {WeakMap<Function, string>} */
const keys = new WeakMap();

/**
 * The FNV-1a hash of a bundle's source, with its length. A tab may outlast an upgrade of tap.
 * @param {Function} bundle
 */
function keyOf(bundle) {
  if (!keys.has(bundle)) {
    const source = String(bundle);
    let hash = 0x811c9dc5;
    for (let at = 0; at < source.length; at += 1) hash = Math.imul(hash ^ source.charCodeAt(at), 0x1000193);
    keys.set(bundle, `"${hash}:${source.length}"`);
  }
  return keys.get(bundle);
}

/** @param {string} body @returns {Function} */
const asFunction = (body) => Object.assign(() => {}, { toString: () => `function (...args) {${body}}` });

/** @param {Function} bundle */
export const callingByKey = (bundle) =>
  asFunction(
    `const found = ${INSTALLED}?.[${keyOf(bundle)}]; return found ? found(...args) : ${JSON.stringify(MISSING)};`,
  );

/** @param {Function} bundle */
export const installingAndCalling = (bundle) =>
  asFunction(`return ((${INSTALLED} ??= {})[${keyOf(bundle)}] = ${bundle})(...args);`);
