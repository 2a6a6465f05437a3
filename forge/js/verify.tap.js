// The tap behind `tap forge verify URL EXPRESSION`, which evaluates the user's JavaScript in a page.

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "The rows that an expression gives on a page",
  url: ({ url }) => url,
  timeout: 6000,
  args: { url: { required: true }, expression: { required: true } },
  async extract(args) {
    // biome-ignore lint/security/noGlobalEval: running the user's expression is the point.
    const run = (/** @type {string} */ source) => eval(source);
    const text = args.expression.trim().replace(/;$/, "");
    // An object's braces would be read as a block, and `await` and `return` need a function.
    const [expression, body] = [`async () => (${text}\n)`, `async () => {${text}\n}`];
    const parses = (/** @type {string} */ source) => {
      try {
        return Boolean(run(source));
      } catch {
        return false;
      }
    };
    // A static block, like a script, can neither return nor await.
    const isScript = parses(`() => class { static {${text}\n} }`) || !parses(body);
    const value = await (parses(expression) ? run(expression)() : isScript ? run(text) : run(body)());
    return typeof value === "function" ? value({ limit: args.limit }) : value;
  },
};
