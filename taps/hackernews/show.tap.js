import { storyList } from "./stories.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default storyList({ name: "show", description: "Show HN: projects on Hacker News", list: "showstories" });
