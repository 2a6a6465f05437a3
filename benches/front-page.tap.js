/// <reference lib="dom" />
// The stories on Hacker News's front page, from its markup. The peer is given this same `extract`.

/** @satisfies {import("../stdlib/tap.js").Tap} */
export default {
  description: "The stories on the front page of Hacker News",
  url: "https://news.ycombinator.com/",
  hosts: ["news.ycombinator.com"],
  needs: [],
  health: { min_rows: 1, non_empty: ["title"] },
  extract: () =>
    [...document.querySelectorAll("tr.athing")].map((row) => {
      const link = /** @type {HTMLAnchorElement} */ (row.querySelector(".titleline > a"));
      const score = row.nextElementSibling?.querySelector(".score")?.textContent;
      return { id: row.id, title: link.textContent, url: link.href, points: score ? Number.parseInt(score, 10) : null };
    }),
};
