/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Run a tap in the session's tab",
  intent: "read",
  args: {
    site: { required: true, positional: true, description: "Its site" },
    name: { required: true, positional: true, description: "Its name" },
    args: { type: "object", positional: true, description: "Its arguments, as JSON" },
  },
  run: (page, { site, name, args }) => page.tap(site, name, args),
};
