import { PERIODS, postList } from "./listing.js";

export default postList({
  name: "top",
  description: "The most upvoted posts of a period on Reddit, or in one subreddit",
  order: "top",
  args: { time: { type: "string", choices: PERIODS, default: "day", description: "The period" } },
});
