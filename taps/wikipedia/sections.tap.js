import { articleTap, prose } from "./article.js";

export default articleTap({
  name: "sections",
  description: "The headings of a Wikipedia article",
  schema: { level: "integer", heading: "string", url: "string" },
  health: { non_empty: ["heading"] },
  read: ({ content, url }) =>
    [...content.querySelectorAll("h2[id], h3[id], h4[id], h5[id], h6[id]")].map((heading) => ({
      level: Number(heading.localName[1]) - 1,
      heading: prose(heading),
      url: `${url}#${encodeURIComponent(heading.id)}`,
    })),
});
