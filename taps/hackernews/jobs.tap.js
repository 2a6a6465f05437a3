import { storyList } from "./stories.js";

/** @type {import("../../stdlib/tap.js").Tap} */
export default storyList({ name: "jobs", description: "Job postings on Hacker News", list: "jobstories" });
