import { failure } from "../common/tap.js";
import { columnNamed, transformer } from "./rows.js";

export default transformer({
  name: "pick",
  description: "Keep only some columns, in the order given",
  args: { fields: { type: "array", required: true, positional: true, description: "The columns to keep" } },
  examples: [{ fields: ["title", "url"] }],

  transform(rows, args) {
    const fields = /** @type {unknown[]} */ (args.fields).map((field) => String(field).trim()).filter(Boolean);
    if (fields.length === 0) throw failure("usage", "no column is named", "name some, as in --fields title,url");
    const columns = fields.map((field) => columnNamed(rows, field));
    return rows.map((row) => Object.fromEntries(columns.map((column) => [column, row[column] ?? null])));
  },
});
