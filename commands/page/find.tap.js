/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Search the text of the page",
  intent: "read",
  args: {
    text: { required: true, positional: true, description: "In any letter case" },
    role: { positional: true, description: "Such as button or link" },
  },
  run: (page, { text, role }) => page.find(text, role),
};
