import { articleTap } from "./article.js";

export default articleTap({
  name: "languages",
  description: "The same Wikipedia article in other languages",
  schema: { lang: "string", language: "string", title: "string", url: "string" },
  health: { non_empty: ["title"] },
  read: ({ document }) =>
    [...document.querySelectorAll("a.interlanguage-link-target")].map((link) => ({
      // The code that `--lang` takes is the host's, which `hreflang` is not always.
      lang: link.getAttribute("href")?.match(/\/\/([^.]+)\./)?.[1],
      language: link.getAttribute("data-language-local-name") || link.textContent,
      title: link.getAttribute("data-title"),
      url: link.getAttribute("href"),
    })),
});
