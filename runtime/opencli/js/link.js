// Stubs each import that tap lacks, so that the adapter still loads and can be listed with the reason that it cannot
// run.

/** @type {Set<string>} */
export const missingImports = new Set();

/**
 * A value that returns itself when it is read from, called or constructed, so that a module can use it while loading.
 * @type {any}
 */
const stub = new Proxy(class {}, {
  get(target, key) {
    if (key === "prototype") return target.prototype;
    if (key === "then") return undefined;
    if (key === Symbol.toPrimitive) return () => "";
    return stub;
  },
  apply: () => stub,
  construct: () => stub,
});

/**
 * Returns an export of one of our modules, or else records the import as missing and returns the stub.
 * @param {Record<string, unknown> | null} module Our implementation of `specifier`, if there is one.
 * @param {string} specifier
 * @param {string} name
 */
export function pick(module, specifier, name) {
  if (module && name in module) return module[name];
  missingImports.add(module ? `${name} of ${specifier}` : specifier);
  return stub;
}
