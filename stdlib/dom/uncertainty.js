// Finds reasons that a browser might give different rows for a page, even though the tap used nothing unsupported.
import { styledBy } from "./boxes.js";

/** @typedef {import("./tree.js").Tree} Tree */

const LINKED_SHEETS = "link[rel~=stylesheet i]:not([media=print i])";

/**
 * Returns the first such reason with the URLs of the page's scripts and stylesheets, or undefined if there is none.
 * @param {Tree} tree
 * @param {boolean} willReadInnerText Whether the tap may still read the `innerText` of any element.
 * @returns {{reason: string, resources: string} | undefined}
 */
export function uncertaintyOf(tree, willReadInnerText) {
  const [scripts, sheets] = [tree.scripts(), tree.all(0, LINKED_SHEETS)];
  const readsInnerText = willReadInnerText || tree.innerTextReads().size > 0;
  const hasImport = () => tree.all(0, "style").some((id) => /@import\b/i.test(tree.text(id)));
  const reason =
    (scripts.length > 0 && "the page has scripts") ||
    (readsInnerText && (sheets.length > 0 || hasImport()) && "innerText depends on the page's linked stylesheet") ||
    (stylesAffectWhiteSpace(tree) && "innerText depends on the page's styles") ||
    (tree.all(0, "template[shadowrootmode]").length > 0 && "the page has a declarative shadow root") ||
    (hasLegacyQuery(tree) && "the page's charset bears on its links");
  if (!reason) return undefined;
  // A query is often only there to defeat caches.
  const addressOf = (/** @type {number} */ id) =>
    (tree.attribute(id, "src") ?? tree.attribute(id, "href"))?.split("?")[0];
  return { reason, resources: [...scripts, ...sheets].map(addressOf).join("\n") };
}

/**
 * Whether a `<style>` rule may add or remove a space or a line break in a text that was read.
 * @param {Tree} tree
 */
function stylesAffectWhiteSpace(tree) {
  const read = tree.innerTextReads();
  if (read.size === 0) return false;
  const spaced = styledBy(
    tree,
    ({ name, value }) => name.startsWith("white-space") && !/^(normal|nowrap)$/i.test(value),
  );
  const laidOut = styledBy(
    tree,
    ({ name, value }) =>
      name === "display" || name === "float" || (name === "position" && /absolute|fixed/i.test(value)),
  );
  const isInsideRead = (/** @type {number} */ id) =>
    tree.path(id).some((ancestor) => ancestor !== id && read.has(ancestor));
  const arranges = (/** @type {number} */ id) => read.has(id) && tree.all(id, "*").length > 0;
  return (
    [...read].some((id) => tree.path(id).some((ancestor) => spaced.has(ancestor))) ||
    [...spaced, ...laidOut].some((id) => isInsideRead(id) || arranges(id))
  );
}

/**
 * Whether a page that is not in Unicode has a link with a non-ASCII query, which a browser would encode in the page's
 * own charset.
 * @param {Tree} tree
 */
function hasLegacyQuery(tree) {
  if (tree.page?.load().charset.startsWith("UTF-")) return false;
  return tree.all(0, "a[href]").some((id) => /\?[^#]*[^ -~\s]/.test(tree.attribute(id, "href") ?? ""));
}
