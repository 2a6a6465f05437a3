import { asText, columnNamed, transformer } from "./rows.js";

export default transformer({
  name: "dedupe",
  description: "Keep the first of the rows that are the same, or that share a column's value",
  args: { field: { type: "string", positional: true, description: "The column to compare, if not the whole row" } },
  examples: [{ field: "url" }, {}],

  transform(rows, { field }) {
    if (field !== undefined) field = columnNamed(rows, field);
    const seen = new Set();
    return rows.filter((row) => {
      // Rows that lack the value are compared whole, so that they do not all count as one.
      const value = field === undefined ? null : row[field];
      const key = asText(
        value ??
          Object.keys(row)
            .sort()
            .map((name) => [name, row[name]]),
      );
      return !seen.has(key) && seen.add(key);
    });
  },
});
