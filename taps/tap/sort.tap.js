import { subjectArg } from "../common/tap.js";
import { asText, numeric, requireColumn, transformer } from "./rows.js";

/**
 * Numbers come before text, and blanks last, whichever way the rows are sorted.
 * @param {unknown} value
 */
function sortKey(value) {
  if (value === null || value === undefined || value === "") return { group: 2, key: "" };
  const number = numeric(value);
  return number === null ? { group: 1, key: asText(value).toLowerCase() } : { group: 0, key: number };
}

export default transformer({
  name: "sort",
  description: "Sort the rows by a column",
  args: {
    field: subjectArg("The column to sort by"),
    order: { type: "string", choices: ["asc", "desc"], default: "desc", description: "The direction" },
  },
  examples: [{ field: "points" }, { field: "title", order: "asc" }],

  transform(rows, { field, order }) {
    requireColumn(rows, field);
    const direction = order === "asc" ? 1 : -1;
    return rows
      .map((row) => ({ row, ...sortKey(row[field]) }))
      .sort((a, b) => a.group - b.group || direction * (Number(a.key > b.key) - Number(a.key < b.key)))
      .map(({ row }) => row);
  },
});
