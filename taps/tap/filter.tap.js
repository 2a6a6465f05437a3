import { failure, subjectArg } from "../common/tap.js";
import { asText, numeric, requireColumn, transformer } from "./rows.js";

export default transformer({
  name: "filter",
  description: "Keep the rows whose column meets every condition",
  args: {
    field: subjectArg("The column to test"),
    gt: { type: "number", description: "It is a number above this" },
    lt: { type: "number", description: "It is a number below this" },
    eq: { type: "string", description: "It is exactly this" },
    contains: { type: "string", description: "It holds this text, in the same letter case" },
  },
  examples: [
    { field: "points", gt: 100 },
    { field: "title", contains: "Rust" },
  ],

  transform(rows, { field, gt, lt, eq, contains }) {
    if ([gt, lt, eq, contains].every((it) => it === undefined)) {
      throw failure("usage", "there is no condition", "give --gt, --lt, --eq or --contains");
    }
    requireColumn(rows, field);
    return rows.filter(({ [field]: value = null }) => {
      const number = numeric(value) ?? Number.NaN;
      return (
        (gt === undefined || number > gt) &&
        (lt === undefined || number < lt) &&
        (eq === undefined || asText(value) === eq) &&
        (contains === undefined || (value !== null && asText(value).includes(contains)))
      );
    });
  },
});
