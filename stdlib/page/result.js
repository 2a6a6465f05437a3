// Code in this folder runs in the page. It is sent there as source text, so a function may use only its arguments, the
// page's globals, and the exports of the modules that it is bundled with. Those exports share one scope, so their names
// must be unique.

/**
 * Calls a function and returns its result or its error as JSON, which preserves lone surrogates and is the same on
 * every runtime. `parseResult` in `operations/serialize.js` reads it.
 * @param {() => unknown} run
 */
export async function runToJson(run) {
  try {
    const value = await run.call(globalThis);
    if (Object.is(value, -0)) return '{"number":"-0"}';
    if (typeof value === "number" && !Number.isFinite(value)) return `{"number":"${value}"}`;
    // JSON turns a Map or a Set into `{}`, so its type is sent along for the error message.
    const emptied = [Map, Set].find((kind) => value instanceof kind)?.name;
    return JSON.stringify({ value, emptied }, function (key, item) {
      // Old libraries give arrays a `toJSON` that turns them into strings.
      if (Array.isArray(this[key])) return this[key];
      if (item instanceof Promise) throw new TypeError("the result holds a Promise: wait for it, with Promise.all");
      if (typeof item !== "bigint") return item;
      return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
    });
  } catch (error) {
    const { name, message, stack, code, hint, status, steps } = Object(error);
    const text = message ?? (typeof error === "object" ? JSON.stringify(error) : String(error));
    return JSON.stringify({ thrown: { name, message: String(text), stack, code, hint, status, steps } });
  }
}
