import { postList } from "./listing.js";

export default postList({ name: "hot", description: "The hot posts on Reddit, or in one subreddit", order: "hot" });
