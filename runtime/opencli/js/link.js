// Stands in for each import that we lack, so that its adapter can still load and be listed, with the reason.

/** @type {Set<string>} */
export const missingImports = new Set();

/** Whatever a module does with it while it loads, it gives itself. @type {any} */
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
 * @param {Record<string, unknown> | null} module Ours of that name, if we have one.
 * @param {string} specifier
 * @param {string} name
 */
export function pick(module, specifier, name) {
  if (module && name in module) return module[name];
  missingImports.add(module ? `${name} of ${specifier}` : specifier);
  return stub;
}
