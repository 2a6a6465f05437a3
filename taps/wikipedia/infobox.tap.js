import { articleTap, prose } from "./article.js";

export default articleTap({
  name: "infobox",
  description: "The facts in the first infobox of a Wikipedia article",
  schema: { label: "string", value: "string" },
  health: { non_empty: ["label"] },

  read({ content }) {
    const box = content.querySelector(".infobox");
    return [...(box?.querySelectorAll("tr") ?? [])]
      .filter((row) => row.children.length === 2)
      .map((row) => ({ label: prose(row.children[0]), value: prose(row.children[1]) }))
      .filter(({ label, value }) => label && value);
  },
});
