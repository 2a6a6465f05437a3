import { storyList } from "./stories.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default storyList({ name: "ask", description: "Ask HN: questions on Hacker News", list: "askstories" });
