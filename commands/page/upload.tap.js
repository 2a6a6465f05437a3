/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Give files to a file input",
  intent: "write",
  args: {
    target: { required: true, positional: true, description: "A CSS selector, or visible text" },
    files: { type: "array", required: true, positional: true, description: "Their paths" },
    wait: { type: "int", min: 0, description: "Milliseconds to wait for the target" },
  },
  async run(page, { target, files, wait }) {
    await page.upload(target, files, { timeout: wait });
    return { done: "upload" };
  },
};
