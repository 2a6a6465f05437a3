/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Run a script in the page, and print its value",
  intent: "write",
  args: {
    script: { required: true, positional: true, description: "JavaScript; its last value is the result" },
  },
  async run(page, { script }) {
    const value = await page.eval(script);
    const isRows = Array.isArray(value) && value.length > 0 && value.every((it) => it?.constructor === Object);
    return isRows || value?.constructor === Object ? value : { value: value ?? null };
  },
};
