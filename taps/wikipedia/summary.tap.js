import { articleTap, prose } from "./article.js";

export default articleTap({
  name: "summary",
  description: "The introduction of a Wikipedia article",
  schema: { title: "string", description: "string|null", summary: "string", url: "string" },
  health: { min_rows: 1, non_empty: ["title", "summary"] },

  read({ document, content, url }) {
    const paragraphs = [];
    for (const element of content.querySelectorAll("p, h2")) {
      if (element.closest("table, figure")) continue;
      if (element.localName === "h2") break;
      paragraphs.push(prose(element));
    }
    return [
      {
        title: prose(document.querySelector("#firstHeading")),
        description: prose(content.querySelector(".shortdescription")),
        summary: paragraphs.filter(Boolean).join("\n\n"),
        url,
      },
    ];
  },
});
