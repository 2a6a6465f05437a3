import { storyList } from "./stories.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default storyList({ name: "top", description: "The front page of Hacker News", list: "topstories" });
