// Inspects a URL, without a language model, and drafts a tap for the list or the record that it holds.
//
// survey.js gathers facts about the page, data/ and dom/ propose strategies for reading its lists, and rank.js scores
// them. answer.js decides between a list and a record, with examples/ and record/. draft/ tries the best as a plan and
// writes it as a tap, and report.js formats the result. Only the functions in page/ and the plan itself run in the page.
import { argumentsIn } from "../../stdlib/plans/template.js";
import { answer, MIN_SCORE } from "./answer.js";
import { markedArguments } from "./arguments.js";
import { failure } from "./common.js";
import { credentialsIn, hasOtherSecrets, passwordOf, revealingTexts } from "./credentials.js";
import { doubtOf } from "./doubt.js";
import { checkedDraft } from "./draft/check.js";
import { guessIdentity } from "./draft/write.js";
import { learnLogin } from "./login.js";
import { detail, keysOf, MAX_DRAFT_BYTES, summary } from "./report.js";
import { encodingsOf, scrub } from "./secrets.js";
import { survey } from "./survey.js";
import { Visit } from "./visit.js";

/** @import { Question, Survey } from "./survey.js" */

const MAX_ADDRESSES = 10;
const MAX_FRAMES = 3;
/** A page with less text than this may be only the wrapping of a frame. */
const MAX_WRAPPER_TEXT = 300;

/** @param {string} url */
function withoutLogin(url) {
  const address = URL.parse(url);
  if (!address) throw failure("usage", "the address is not a whole URL", "Begin it with https://.");
  return Object.assign(address, { username: "", password: "" }).href;
}

/**
 * Whether a frame's address may be opened by itself. A page may name any address, so it must be on the page's own
 * machine, or else be a public name with a certificate.
 * @type {(frame: URL | null, page: URL) => boolean}
 */
function mayOpen(frame, page) {
  const isLoopback = (/** @type {URL} */ { hostname }) => /^(localhost|127\.0\.0\.1)$/.test(hostname);
  if (!frame || !/^https?:$/.test(frame.protocol) || frame.username) return false;
  return (
    frame.hostname === page.hostname ||
    (isLoopback(frame) && isLoopback(page)) ||
    (frame.protocol === "https:" && /\.[a-z]{2,}$/.test(frame.hostname))
  );
}

/**
 * Surveys a page and answers the question. If the page is only the wrapping of a frame that could not be read in place,
 * the answer is that frame's.
 * @type {(visit: Visit, question: Question) => Promise<Survey>}
 */
async function explore(visit, question) {
  const found = await survey(visit, question);
  const frames = (found.page?.frames ?? []).filter(
    (url) => mayOpen(URL.parse(url), new URL(found.url)) && !hasOtherSecrets(url, visit.credentials),
  );
  const isWrapper =
    Number(found.page?.weight) < MAX_WRAPPER_TEXT && found.strategies.every(({ score }) => score < MIN_SCORE.draft);
  const canMove = isWrapper && found.login !== "required" && question.others.length === 0;
  for (const url of canMove ? frames.slice(0, MAX_FRAMES) : []) {
    const inner = { ...question, url };
    const framed = await survey(visit, inner)
      .then(async (it) => ({ ...it, ...(await answer(visit, inner, it)) }))
      .catch(() => undefined);
    if (framed && framed.strategies[0]?.score >= MIN_SCORE.draft) return framed;
  }
  if (canMove && frames.length) await visit.open(question.url).then(() => visit.settle());
  return { ...found, ...(await answer(visit, question, found)) };
}

/**
 * Adds to each plan that opens the page what that looks like with the login. A guest's page has no answer.
 * @type {(visit: Visit, found: Survey, known: import("../../stdlib/steps.js").LoginSigns) => Promise<void>}
 */
async function addLoginSigns(visit, found, known) {
  const [best] = found.strategies;
  const [call] = found.calls.find(({ name }) => name === best?.sourceName)?.pages ?? [];
  const signedIn = await learnLogin(visit, known, call?.method === "GET" ? [call.url] : [found.url]);
  if (signedIn === "ended") return void Object.assign(found, { login: "required", strategies: [] });
  for (const source of found.strategies.flatMap(({ sources }) => sources)) {
    if (source.url && (!source.request || source.request.auth)) source.signedIn = signedIn;
  }
}

/** @type {import("../../stdlib/tap.js").Tap} */
export default {
  description: "Find where a page's data comes from, and draft a tap for it",
  intent: "read",
  args: {
    url: { required: true, positional: true, description: "A page, a feed or a JSON API" },
    others: { type: "array", default: [], description: "More addresses of the same kind" },
    marks: { type: "object", default: {}, description: "Values that are to become arguments, by name" },
    examples: { type: "object", default: {}, description: "Values on the page, by the name of their column" },
    pages: { type: "int", min: 1, default: 10, description: "How many pages the draft reads by default" },
    key: { description: "Give the detail of this item of the summary" },
    steps: { type: "array", description: "What to do on the page first" },
    login: { type: "object", description: "If the site has a login: what is known of how that looks" },
    site: { description: "The draft's site" },
    name: { description: "The draft's name" },
    secret_prefix: { default: "", description: "What the names of the draft's secret arguments begin with" },
  },

  async run(page, { url, others, marks, examples, pages, key, steps, login, site, name, secret_prefix }) {
    if (others.length >= MAX_ADDRESSES)
      throw failure("usage", `the forge takes at most ${MAX_ADDRESSES} addresses`, "Three are usually enough.");
    const question = {
      url: withoutLogin(url),
      others: others.map(withoutLogin),
      marked: markedArguments(marks),
      examples,
    };
    const { runtime } = await page.capabilities();
    const credentials = credentialsIn(url, secret_prefix);
    const visit = new Visit(page, runtime !== "http", credentials);
    visit.route = steps && { url: question.url, steps, args: marks };
    const found = await explore(visit, question);
    if (login) await addLoginSigns(visit, found, login);
    const secrets = encodingsOf([...found.secrets, ...revealingTexts(credentials)]);
    const findings = { ...found, secrets };
    const guess = guessIdentity(question.url, scrub(found.title, secrets));
    const identity = { ...guess, site: site ?? guess.site, name: name ?? guess.name };
    // A password that is a plain word, such as "password", may appear in a draft by chance.
    const forbidden = secrets.filter((secret) => secret !== passwordOf(credentials) || /[^a-z]/.test(secret));
    /** @type {(strategy: Survey["strategies"][0], maxBytes: number) => ReturnType<typeof checkedDraft>} */
    const draftOf = (strategy, maxBytes) =>
      checkedDraft(visit, found, strategy, { identity, pages, secrets: forbidden, maxBytes });
    const { strategies } = found;

    const unplaced = question.marked.find(
      (mark) => !argumentsIn(strategies.map(({ sources }) => sources)).includes(mark.name),
    );
    if (unplaced && strategies.length) {
      const message = `the value of --arg ${unplaced.name} is neither in the address nor in an API call that gives the page's data`;
      throw failure("usage", message, "Give the value as it stands there. `tap forge inspect URL` lists the calls.");
    }
    if (key !== undefined) {
      const keys = keysOf(findings);
      if (!keys.includes(key))
        throw failure(
          "usage",
          `the page has no such key; it has ${keys.join(", ") || "none"}`,
          "Inspect it with no key to see what each is.",
        );
      const strategy = strategies.find((candidate) => candidate.key === key);
      return detail(findings, key, strategy && (await draftOf(strategy, MAX_DRAFT_BYTES.detail)));
    }
    while (strategies[0]?.score >= MIN_SCORE.draft) {
      const draft = await draftOf(strategies[0], MAX_DRAFT_BYTES.summary);
      if (draft) {
        strategies[0].columns = strategies[0].columns.filter((column) => draft.columns.includes(column.name));
        return summary(findings, runtime, draft, doubtOf(strategies, draft));
      }
      strategies.shift();
    }
    return summary(findings, runtime, undefined);
  },
};
