import { storyList } from "./stories.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default storyList({
  name: "best",
  description: "The most upvoted recent stories on Hacker News",
  list: "beststories",
});
