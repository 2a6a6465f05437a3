import { postList } from "./listing.js";

export default postList({ name: "newest", description: "The newest posts in a subreddit", order: "new" });
