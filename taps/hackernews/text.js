// Converts the HTML in Hacker News titles and comments to plain text.
/** @param {string} html */
const parse = (html) => new DOMParser().parseFromString(`<body>${html}`, "text/html").body;

/**
 * A title may hold character references, but never tags: the `<T>` of `Vec<T>` is text.
 * @param {string} title
 */
export function decodeTitle(title) {
  // In an attribute, the parser keeps spaces and does not read the `&not` of an unknown `&nothing;`.
  return title.replace(
    /&#?\w+;/g,
    (reference) => parse(`<p title="${reference}">`).querySelector("p")?.getAttribute("title") ?? reference,
  );
}

/**
 * The HTML of a comment or post as plain text, with its paragraphs, code indentation and whole links.
 * @param {string} html
 */
export function plainText(html) {
  return blocks(parse(html))
    .map((block) => block.replace(/^\n+/, "").trimEnd())
    .filter(Boolean)
    .join("\n\n");
}

/**
 * @param {Node} parent
 * @param {string[]} found The blocks so far; inline text joins the last.
 */
function blocks(parent, found = [""]) {
  for (const node of parent.childNodes) {
    if (node.nodeName === "#text") found[found.length - 1] += node.textContent;
    else if (node.nodeName === "A") found[found.length - 1] += linkText(/** @type {Element} */ (node));
    else if (node.nodeName === "BR") found[found.length - 1] += "\n";
    else if (node.nodeName === "P" || node.nodeName === "PRE") {
      found.push("");
      blocks(node, found).push("");
    } else blocks(node, found);
  }
  return found;
}

/** @param {Element} link */
function linkText(link) {
  const label = link.textContent ?? "";
  const href = link.getAttribute("href");
  if (!href) return label;
  // Hacker News labels a link with its address, cut short with dots when it is long.
  return href.startsWith(label.replace(/\.\.\.$/, "")) ? href : `${label} (${href})`;
}
