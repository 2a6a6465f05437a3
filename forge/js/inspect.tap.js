// Looks at an address, with no model, and drafts a tap for the list that it holds.
//
// survey.js gathers; data/ and dom/ propose strategies; rank.js scores them; draft/ writes and checks the best;
// report.js words the result. The functions in page/ are all that runs in the page, beside the draft itself.
import { groupsOf } from "./common.js";
import { credentialsIn, passwordOf, revealingTexts } from "./credentials.js";
import { checkedDraft } from "./draft/check.js";
import { guessIdentity } from "./draft/write.js";
import { DRAFT_ROOM, detail, keysOf, summary } from "./report.js";
import { scrub, spellings } from "./secrets.js";
import { survey } from "./survey.js";

/** The scores under which a list is not worth a mention, and is too small a part of its page to be drafted unasked. */
const WORTH = { mention: 0.005, draft: 0.04 };
const MOST_STRATEGIES = 12;

/** @type {(message: string, hint: string) => Error} */
const usage = (message, hint) => Object.assign(new Error(message), { code: "usage", hint });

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
    if (!address) throw usage("the address is not a whole URL", "Begin it with https://.");
    const { runtime } = await page.capabilities();
    const credentials = credentialsIn(address.href, secret_prefix);
    Object.assign(address, { username: "", password: "" });
    const found = await survey(page, address.href, runtime !== "http", credentials);
    const secrets = spellings([...found.secrets, ...revealingTexts(credentials)]);
    const ranked = found.strategies.filter((it) => it.score >= WORTH.mention).sort((a, b) => b.score - a.score);
    const strategies = groupsOf(ranked, (it) => it.key)
      .map(([best]) => best)
      .slice(0, MOST_STRATEGIES);
    const known = { ...found, strategies, secrets };
    const guess = guessIdentity(address.href, scrub(found.title, secrets));
    const identity = { ...guess, site: site ?? guess.site, name: name ?? guess.name };
    // A password that is a plain word, such as "password", may stand in a draft by chance.
    const forbidden = secrets.filter((it) => it !== passwordOf(credentials) || /[^a-z]/.test(it));
    const terms = { identity, credentials, secrets: forbidden };

    if (key !== undefined) {
      const keys = keysOf(known);
      if (!keys.includes(key)) {
        throw usage(
          `the page has no such key; it has ${keys.join(", ") || "none"}`,
          "Inspect it with no key to see what each is.",
        );
      }
      const strategy = strategies.find((it) => it.key === key);
      return detail(
        known,
        key,
        strategy && (await checkedDraft(page, strategy, { ...terms, room: DRAFT_ROOM.detail })),
      );
    }
    while (strategies[0]?.score >= WORTH.draft) {
      const draft = await checkedDraft(page, strategies[0], { ...terms, room: DRAFT_ROOM.summary });
      if (!draft) strategies.shift();
      else {
        strategies[0].columns = strategies[0].columns.filter((it) => draft.columns.includes(it.name));
        return summary(known, runtime, draft);
      }
    }
    return summary(known, runtime, undefined);
  },
};
