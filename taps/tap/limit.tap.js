import { transformer } from "./rows.js";

export default transformer({
  name: "limit",
  description: "Keep the first rows, after skipping some",
  args: {
    n: { type: "int", default: 10, min: 0, positional: true, description: "How many rows to keep" },
    offset: { type: "int", default: 0, min: 0, description: "How many rows to skip" },
  },
  examples: [{ n: 5 }, { n: 10, offset: 10 }],
  transform: (rows, { n, offset }) => rows.slice(offset, offset + n),
});
