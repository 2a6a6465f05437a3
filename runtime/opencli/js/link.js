// Stands in for each import that we lack, so that its adapter can still load and be listed, with the reason.

/** @type {Set<string>} */
export const absent = new Set();

/** Whatever a module does with it while it loads, it gives itself. @type {any} */
const nothing = new Proxy(class {}, {
  get: (target, key) =>
    key === "prototype"
      ? target.prototype
      : key === "then"
        ? undefined
        : key === Symbol.toPrimitive
          ? () => ""
          : nothing,
  apply: () => nothing,
  construct: () => nothing,
});

/**
 * @param {Record<string, unknown> | null} module Ours of that name, if we have one.
 * @param {string} specifier
 * @param {string} name
 */
export function pick(module, specifier, name) {
  if (module && name in module) return module[name];
  absent.add(module ? `${name} of ${specifier}` : specifier);
  return nothing;
}
