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
    const forms = [`(async () => (${text}\n))`, `(() => eval(${JSON.stringify(text)}))`, `(async () => {${text}\n})`];
    const needsBody = /\bawait\b|(^|[;\n}])\s*return\b[^}]*$/.test(text);
    let compiled;
    try {
      compiled = run(forms[0]);
    } catch {
      compiled = run(forms[needsBody ? 2 : 1]);
    }
    const value = await compiled();
    return typeof value === "function" ? value({ limit: args.limit }) : value;
  },
};
