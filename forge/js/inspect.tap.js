// Inspects a URL, without a language model, and drafts a tap for the list that it holds.
//
// survey.js gathers facts about the page, data/ and dom/ propose strategies for reading it, and rank.js scores them.
// draft/ writes and checks the best one, and report.js formats the result. Only the functions in page/ and the draft
// itself run in the page.
import { groupsOf } from "./common.js";
import { credentialsIn, passwordOf, revealingTexts } from "./credentials.js";
import { checkedDraft } from "./draft/check.js";
import { guessIdentity } from "./draft/write.js";
import { detail, keysOf, MAX_DRAFT_BYTES, summary } from "./report.js";
import { encodingsOf, scrub } from "./secrets.js";
import { survey } from "./survey.js";

/** The score that a strategy needs to be listed in the report, and to be drafted without being asked for by key. */
const MIN_SCORE = { mention: 0.005, draft: 0.04 };
const MAX_STRATEGIES = 12;

/** @type {(message: string, hint: string) => Error} */
const usageError = (message, hint) => Object.assign(new Error(message), { code: "usage", hint });

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Find where a page's data comes from, and draft a tap for it",
  intent: "read",
  args: {
    url: { required: true, positional: true, description: "A page, a feed or a JSON API" },
    key: { description: "Give the detail of this item of the summary" },
    site: { description: "The draft's site" },
    name: { description: "The draft's name" },
    secret_prefix: { default: "", description: "What the names of the draft's secret arguments begin with" },
  },

  async run(page, { url, key, site, name, secret_prefix }) {
    const address = URL.parse(url);
    if (!address) throw usageError("the address is not a whole URL", "Begin it with https://.");
    const { runtime } = await page.capabilities();
    const credentials = credentialsIn(address.href, secret_prefix);
    Object.assign(address, { username: "", password: "" });
    const found = await survey(page, address.href, runtime !== "http", credentials);
    const secrets = encodingsOf([...found.secrets, ...revealingTexts(credentials)]);
    const ranked = found.strategies
      .filter((strategy) => strategy.score >= MIN_SCORE.mention)
      .sort((a, b) => b.score - a.score);
    const strategies = groupsOf(ranked, (strategy) => strategy.key)
      .map(([best]) => best)
      .slice(0, MAX_STRATEGIES);
    const findings = { ...found, strategies, secrets };
    const guess = guessIdentity(address.href, scrub(found.title, secrets));
    const identity = { ...guess, site: site ?? guess.site, name: name ?? guess.name };
    // A password that is a plain word, such as "password", may appear in a draft by chance.
    const forbidden = secrets.filter((secret) => secret !== passwordOf(credentials) || /[^a-z]/.test(secret));
    const options = { identity, credentials, secrets: forbidden };

    if (key !== undefined) {
      const keys = keysOf(findings);
      if (!keys.includes(key)) {
        throw usageError(
          `the page has no such key; it has ${keys.join(", ") || "none"}`,
          "Inspect it with no key to see what each is.",
        );
      }
      const strategy = strategies.find((candidate) => candidate.key === key);
      return detail(
        findings,
        key,
        strategy && (await checkedDraft(page, strategy, { ...options, maxBytes: MAX_DRAFT_BYTES.detail })),
      );
    }
    while (strategies[0]?.score >= MIN_SCORE.draft) {
      const draft = await checkedDraft(page, strategies[0], { ...options, maxBytes: MAX_DRAFT_BYTES.summary });
      if (!draft) strategies.shift();
      else {
        strategies[0].columns = strategies[0].columns.filter((column) => draft.columns.includes(column.name));
        return summary(findings, runtime, draft);
      }
    }
    return summary(findings, runtime, undefined);
  },
};
