/** @type {import("../stdlib/tap.js").Tap} */
export default {
  description: "Made-up rows, with no request",
  intent: "read",
  needs: [],
  hosts: [],
  args: { count: { type: "int", required: true, description: "How many rows" } },
  schema: { id: "integer", title: "string", url: "string", score: "number", open: "boolean" },
  health: { min_rows: 1, non_empty: ["title"] },
  run: (_page, { count }) =>
    Array.from({ length: count }, (_, id) => ({
      id,
      title: `Row number ${id}`,
      url: `https://example.com/rows/${id}`,
      score: id / 4,
      open: id % 2 === 0,
    })),
};
