// Decides whether a list with no rows is empty or broken. `[]` from a broken page would be a wrong answer, and an error
// for a search that matched nothing would be a false alarm.
//
// The site's own word settles it. Failing that, the arguments that the tap was forged with are the control: they had
// rows, so if they still do, and the two pages are alike, these arguments have none.
import { TapError } from "../error.js";
import { planRun } from "./run-state.js";
import { displayed } from "./site.js";

/** @import { ListPlan } from "../plan.js" */
/** @import { Row } from "../tap.js" */
/** @import { Outline, Pages } from "./list.js" */
/** @import { Site } from "./site.js" */
/**
 * @typedef {object} Emptiness What is known of a page that has no rows.
 * @property {string} url
 * @property {boolean} saysEmpty
 * @property {boolean} [needsControl] Whether the site's word is not enough, as on a 404.
 * @property {string} [failure] The site's words for an error, or ours for data of another shape.
 * @property {string} [missing] What to say of data that leaves the list out.
 * @property {Outline} [outline]
 */

/** The share of the control's parts, its list aside, that an empty page of the same template has. */
const MIN_SHARED_PARTS = 0.4;
/** How many more characters of text than the control's it may have. More is some other content. */
const MAX_EXTRA_TEXT = 500;

/** @type {(page: Outline, control: Outline) => boolean} */
function isSameTemplate(page, control) {
  const shared = control.parts.filter((part) => page.parts.includes(part));
  const isBlank = page.length === 0 && control.length > 0;
  return (
    !isBlank &&
    shared.length >= control.parts.length * MIN_SHARED_PARTS &&
    page.length <= control.length + MAX_EXTRA_TEXT
  );
}

/**
 * The row for a search that the site has answered by going straight to its one match, if that is what happened.
 * @type {(site: Site, empty: Emptiness) => Row | undefined}
 */
function onlyMatch({ plan, args }, { url, outline }) {
  const names = Object.keys(plan.columns);
  const title = /** @type {ListPlan} */ (plan).key?.find((name) => name !== "url");
  const isAbout = (/** @type {unknown} */ value) =>
    value && outline?.heading.toLowerCase().includes(String(value).toLowerCase());
  if (!title || !names.includes("url") || !Object.values(args).some(isAbout)) return undefined;
  return { ...Object.fromEntries(names.map((name) => [name, null])), [title]: outline?.heading, url };
}

/**
 * Returns the rows of a list whose first page has none, or throws.
 * @type {(site: Site, empty: Emptiness, pagesOf: (site: Site) => Pages) => Promise<Row[]>}
 */
export async function explainNoRows(site, empty, pagesOf) {
  const { url, saysEmpty, needsControl, failure, missing, outline } = empty;
  if (failure)
    throw new TapError("drift", failure === missing ? failure : `${displayed(url)} has no list, and says: ${failure}`);
  if (saysEmpty && !needsControl) return [];
  const noList = () =>
    outline || missing
      ? new TapError("drift", missing ?? `${displayed(url)} has no list, and does not say that it is empty`)
      : new TapError("empty", `${displayed(url)} gave no rows, and does not say that nothing matched`);
  const control = site.control();
  if (!control) throw noList();

  const pages = pagesOf(control);
  if ((await pages.first()).rows.length === 0) {
    throw Object.assign(noList(), { steps: ["nor are there rows for the arguments that the tap was forged with"] });
  }
  if (!outline || !pages.outline || saysEmpty) return [];
  const pathOf = (/** @type {string} */ address) => new URL(address).pathname.replace(/\/$/, "");
  if (site.url && pathOf(url) !== pathOf(site.url)) {
    const match = onlyMatch(site, empty);
    if (match) return [match];
    throw new TapError("not_found", `the site went to ${displayed(url)}, which has no list`, "Check the arguments.");
  }
  if (isSameTemplate(outline, await pages.outline())) return [];
  throw new TapError("drift", `${displayed(url)} is unlike the list's page for these arguments, and has no list`);
}

/**
 * The `non_empty` columns that are blank for these arguments, and that the control shows to be still read. Another
 * search may rightly find only items with no price.
 * @type {(site: Site, rows: Row[], pagesOf: (site: Site) => Pages) => Promise<string[]>}
 */
export async function optionalColumns(site, rows, pagesOf) {
  /** @type {(all: Row[], name: string) => boolean} */
  const isBlankIn = (all, name) => all.every((row) => String(row[name] ?? "") === "");
  const control = site.control();
  if (!control) return [];
  const blank = planRun.nonEmpty.filter((name) => isBlankIn(rows, name));
  const { rows: usual = [] } = blank.length
    ? await pagesOf(control)
        .first()
        .catch(() => ({ rows: [] }))
    : {};
  return planRun.nonEmpty.filter((name) => !blank.includes(name) || !isBlankIn(usual, name));
}
