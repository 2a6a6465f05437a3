/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Show the page's text and controls, with @N refs that actions take as targets",
  intent: "read",
  args: {
    target: { positional: true, description: "Show only this element, such as a folded one by its ref" },
    part: { type: "int", min: 1, description: "Which part of a long page" },
    full: { type: "boolean", description: "Fold nothing, however long" },
  },
  run: (page, { target, part, full }) => page.state(target, { part, full }),
};
