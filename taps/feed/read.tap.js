import { failure, reader, subjectArg } from "../common/tap.js";
import { fetchEntries } from "./entries.js";

// No `hosts`: the host of the address in its arguments is the one that it may reach.
export default reader({
  site: "feed",
  name: "read",
  description: "The entries of any RSS or Atom feed",
  args: { url: subjectArg("The feed's address") },
  examples: [{ url: "https://blog.rust-lang.org/feed.xml" }],
  schema: {
    title: "string|null",
    url: "string|null",
    published: "string|null",
    author: "string|null",
    summary: "string|null",
    id: "string|null",
  },
  // A feed may be empty, and an entry may lack any one field.
  health: { min_rows: 0 },

  run(page, { url }) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw failure("usage", `"${url}" is not a web address`, "give the whole address, with its https://");
    }
    return fetchEntries(page, url);
  },
});
