// QuickJS ignores `sourceURL`, and names evaluated code after the module that compiled it. This file's name must
// therefore match `PAGE_SCRIPT`.

/**
 * Makes an `eval` that sees the names of `scope` in front of the globals.
 * @param {object} scope
 * @returns {(source: string) => Promise<string>}
 */
export function evalWithin(scope) {
  // `with` needs sloppy mode, which a module is not. The inner function keeps each script's declarations to itself.
  return new Function("with (arguments[0]) return function () { return eval(arguments[0]); };")(scope);
}
