import { storyList } from "./stories.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default storyList({ name: "newest", description: "The newest stories on Hacker News", list: "newstories" });
