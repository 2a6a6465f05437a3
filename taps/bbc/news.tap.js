import { reader } from "../common/tap.js";
import { fetchEntries } from "../feed/entries.js";

const HOST = "feeds.bbci.co.uk";
const SECTIONS = [
  "top",
  "world",
  "uk",
  "business",
  "politics",
  "health",
  "technology",
  "science_and_environment",
  "entertainment_and_arts",
];

/** @param {string} link */
function withoutTracking(link) {
  const url = new URL(link);
  for (const name of [...url.searchParams.keys()]) if (name.startsWith("at_")) url.searchParams.delete(name);
  return url.href;
}

export default reader({
  site: "bbc",
  name: "news",
  description: "The headlines of BBC News",
  hosts: [HOST],
  args: {
    section: { type: "string", choices: SECTIONS, default: "top", positional: true, description: "Which feed" },
  },
  examples: [{}, { section: "technology" }],
  schema: { headline: "string", summary: "string|null", section: "string", link: "string", published: "string|null" },
  health: { min_rows: 1, non_empty: ["headline"] },

  async run(page, { section }) {
    const entries = await fetchEntries(page, `https://${HOST}/news/${section === "top" ? "" : `${section}/`}rss.xml`);
    const rows = entries.map(({ title, summary, url, published }) => ({
      headline: title,
      summary,
      section,
      link: url && withoutTracking(url),
      published,
    }));
    // The feed repeats a story that has two places on the page.
    return rows.filter((row, index) => rows.findIndex((other) => other.link === row.link) === index);
  },
});
