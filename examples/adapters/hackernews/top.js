import { cli, Strategy } from "@agentrhq/webcmd/registry";
import { checkStory, getJson } from "./utils.js";

cli({
  site: "hackernews",
  name: "top",
  description: "The top stories, as a WebCMD adapter",
  access: "read",
  strategy: Strategy.PUBLIC,
  args: [
    { name: "limit", type: "int", default: 10, help: "How many" },
    { name: "api", default: "https://hacker-news.firebaseio.com/v0", help: "The API's address" },
    { name: "patience", type: "int", default: 10, help: "Seconds for each try" },
  ],
  columns: ["rank", "title", "score"],
  async func({ limit, api, patience }) {
    const ids = await getJson(`${api}/topstories.json`, patience);
    const items = await Promise.all(ids.slice(0, limit).map((id) => getJson(`${api}/item/${id}.json`, patience)));
    return items.map(checkStory).map(({ title, score }, index) => ({ rank: index + 1, title, score }));
  },
});
