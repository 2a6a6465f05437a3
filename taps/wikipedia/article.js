// Fetches and parses a Wikipedia article, for the taps that each read one part of it.
/** @import { Health, Row } from "../../stdlib/tap.js" */
import { explain } from "../common/api.js";
import { failure, reader, subjectArg } from "../common/tap.js";
import { parseHtml, visibleText } from "../common/text.js";

/** @typedef {{document: Document, content: Element, url: string}} Article */

const CONTACT_HINT = "it asks for a contact in the user agent: set TAP_CONTACT to a URL or an email address of yours";
const CLUTTER = 'style, script, sup.reference, .noprint, .mw-editsection, [style*="display:none"]';

/**
 * An element's text, without footnote marks and hidden parts.
 * @param {Element | null} element
 */
export const prose = (element) => visibleText(element, CLUTTER);

/**
 * The tap for one part of an article's page.
 * @param {object} options
 * @param {string} options.name
 * @param {string} options.description
 * @param {Record<string, string>} options.schema
 * @param {Health} options.health
 * @param {(article: Article) => Row[]} options.read
 */
export function articleTap({ read, ...fields }) {
  return reader({
    site: "wikipedia",
    ...fields,
    hosts: ["*.wikipedia.org"],
    args: {
      title: subjectArg("The article's title"),
      lang: { type: "string", default: "en", description: "The language's code, such as de or zh" },
    },
    examples: [{ title: "HTML" }, { title: "Köln", lang: "de" }],

    async run(page, { title, lang }) {
      if (!/^[a-z]+(-[a-z]+)*$/.test(lang)) {
        throw failure("usage", `"${lang}" is not a language's code`, "it is the en of en.wikipedia.org");
      }
      const path = encodeURIComponent(title.trim().replace(/\s+/g, "_")).replaceAll("%2F", "/");
      const address = `https://${lang}.wikipedia.org/wiki/${path}`;
      const missing = failure(
        "not_found",
        `Wikipedia (${lang}) has no article "${title}"`,
        "check its spelling and capitals",
      );
      const refused = failure("blocked", "Wikipedia refused this client", CONTACT_HINT);
      const html = page.fetch(address, { responseType: "text" });
      const document = parseHtml(await html.catch(explain(404, missing)).catch(explain(403, refused)));
      const content = document.querySelector("#mw-content-text .mw-parser-output");
      if (!content) throw failure("drift", "the page has no article's text", `compare ${address} in a browser`);
      const url = document.querySelector('link[rel="canonical"]')?.getAttribute("href") ?? address;
      return read({ document, content, url });
    },
  });
}
