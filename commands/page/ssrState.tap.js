/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Print the state that the server put in the page",
  intent: "read",
  args: {
    name: { positional: true, description: "Such as __NEXT_DATA__; without one, all that are found" },
  },
  run: (page, { name }) => page.ssrState(name),
};
