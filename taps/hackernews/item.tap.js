import { failure, reader } from "../common/tap.js";
import { fetchItem, HOST } from "./firebase.js";
import { summary } from "./stories.js";
import { plainText } from "./text.js";

const schema = {
  id: "integer",
  type: "string",
  title: "string|null",
  url: "string|null",
  hn_url: "string",
  points: "integer|null",
  author: "string|null",
  comments: "integer|null",
  age: "string|null",
  parent: "integer|null",
  text: "string|null",
};

export default reader({
  site: "hackernews",
  name: "item",
  description: "One story, comment, job or poll on Hacker News, with its text",
  hosts: [HOST],
  args: {
    id: { type: "int", required: true, positional: true, min: 1, description: "The number after item?id= in its link" },
  },
  examples: [{ id: 8863 }],
  schema,
  health: { min_rows: 1, non_empty: ["type"] },

  async run(page, { id }) {
    const item = await fetchItem(page, id);
    if (!item) {
      throw failure(
        "not_found",
        `Hacker News has no item ${id}`,
        "an id is the number after item?id= in a Hacker News link",
      );
    }
    if (item.deleted || item.dead) {
      throw failure(
        "not_found",
        `Hacker News item ${id} is ${item.deleted ? "deleted" : "dead"}`,
        `its replies may still be at https://news.ycombinator.com/item?id=${id}`,
      );
    }
    const text = item.text ? plainText(item.text) : null;
    return [{ id: item.id, type: item.type ?? null, ...summary(item), parent: item.parent ?? null, text }];
  },
});
