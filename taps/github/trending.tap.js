/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  site: "github",
  name: "trending",
  description: "Trending repositories on GitHub",
  intent: "read",
  needs: [],
  hosts: ["github.com"],
  args: {
    language: { type: "string", description: 'Programming language, such as rust, c++ or "Jupyter Notebook"' },
    since: {
      type: "string",
      choices: ["daily", "weekly", "monthly"],
      default: "daily",
      description: "The period over which stars are counted",
    },
  },
  examples: [{}, { language: "rust", since: "weekly" }],
  columns: ["repo", "description", "language", "stars", "forks", "period_stars", "url"],
  schema: {
    repo: "string",
    description: "string|null",
    language: "string|null",
    stars: "integer",
    forks: "integer",
    period_stars: "integer",
    url: "string",
  },
  // No `min_rows`: a quiet language has no trending repositories, and `extract` tells that from changed markup.
  health: { non_empty: ["repo", "url"] },

  url(args) {
    const language = (args.language ?? "").trim().toLowerCase().replace(/\s+/g, "-");
    // GitHub's own links escape the `#` of c# and leave the `+` of c++.
    const path = language ? `/${encodeURIComponent(language).replaceAll("%2B", "+")}` : "";
    return `https://github.com/trending${path}?since=${args.since}`;
  },

  extract(args) {
    /** @param {Element | null} element */
    const text = (element) => element?.textContent?.replace(/\s+/g, " ").trim() || null;
    /**
     * Anything but a whole number ("1.2k", say) is null, which the schema refuses.
     * @param {string | null | undefined} digits
     */
    const count = (digits) => (digits && /^\d+(,\d{3})*$/.test(digits) ? Number(digits.replaceAll(",", "")) : null);

    const articles = [...document.querySelectorAll("article.Box-row")];
    if (articles.length === 0) {
      const notices = [...document.querySelectorAll(".blankslate")].map(text);
      if (notices.some((notice) => /don.t have any trending repositories/.test(notice ?? ""))) return [];
      throw Object.assign(new Error("the page has neither repositories nor GitHub's notice that there are none"), {
        code: "drift",
        hint: `GitHub may have changed its markup: compare ${location.href} in a browser`,
      });
    }

    // The title names the language that was applied. Without one, these rows are not the ones asked for.
    const language = args.language?.trim().toLowerCase();
    if (language && language !== "unknown" && /^Trending\s+repositories/.test(document.title)) {
      throw Object.assign(new Error(`GitHub has no trending list for the language "${args.language}"`), {
        code: "usage",
        hint: "use a name from the Language menu at https://github.com/trending",
      });
    }

    return articles.map((article) => {
      const path = article.querySelector("h2 a")?.getAttribute("href");
      const repo = path?.match(/^\/([^/?#]+\/[^/?#]+)$/)?.[1] ?? null;
      // Found by its words, since GitHub renames its layout classes.
      const period = [...article.querySelectorAll("span")]
        .map((span) => text(span)?.match(/^(\S+) stars? (?:today|this week|this month)$/))
        .findLast(Boolean);
      return {
        repo,
        description: text(article.querySelector("p")),
        language: text(article.querySelector('[itemprop="programmingLanguage"]')),
        stars: count(text(article.querySelector(`a[href="/${repo}/stargazers"]`))),
        forks: count(text(article.querySelector(`a[href="/${repo}/forks"]`))),
        period_stars: count(period?.[1]),
        url: repo && `https://github.com/${repo}`,
      };
    });
  },
};
