// Looks at an address, with no model, and drafts a tap for the list that it holds.
//
// survey.js gathers; data/ and dom/ propose strategies; rank.js scores them; draft/ writes and checks the best;
// report.js words the result. The functions in page/ are all that runs in the page, beside the draft itself.
import { groupsOf } from "./common.js";
import { checkedDraft } from "./draft/check.js";
import { guessIdentity } from "./draft/write.js";
import { DRAFT_ROOM, detail, keysOf, summary } from "./report.js";
import { scrub, secretParameters, spellings } from "./secrets.js";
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
  },

  async run(page, { url, key, site, name }) {
    const address = URL.parse(url);
    if (!address) throw usage("the address is not a whole URL", "Begin it with https://.");
    const { runtime } = await page.capabilities();
    const found = await survey(page, address.href, runtime !== "http");
    const given = secretParameters(address.href).flatMap((it) => address.searchParams.getAll(it));
    const secrets = spellings([...found.secrets, ...given]);
    const ranked = found.strategies.filter((it) => it.score >= WORTH.mention).sort((a, b) => b.score - a.score);
    const strategies = groupsOf(ranked, (it) => it.key)
      .map(([best]) => best)
      .slice(0, MOST_STRATEGIES);
    const known = { ...found, strategies, secrets };
    const guess = guessIdentity(address.href, scrub(found.title, secrets));
    const identity = { ...guess, site: site ?? guess.site, name: name ?? guess.name };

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
        strategy && (await checkedDraft(page, strategy, { identity, secrets, room: DRAFT_ROOM.detail })),
      );
    }
    while (strategies[0]?.score >= WORTH.draft) {
      const draft = await checkedDraft(page, strategies[0], { identity, secrets, room: DRAFT_ROOM.summary });
      if (!draft) strategies.shift();
      else {
        strategies[0].columns = strategies[0].columns.filter((it) => draft.columns.includes(it.name));
        return summary(known, runtime, draft);
      }
    }
    return summary(known, runtime, undefined);
  },
};
