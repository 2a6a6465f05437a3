// The `Document` interface.

import { collection, nodeList } from "./collections.js";
import { quote } from "./css.js";
import { cached, declare, TREE } from "./interface.js";
import { locationOf } from "./location.js";
import { collapse, DOCTYPE, NONE, SVG, XHTML } from "./names.js";
import { Node } from "./node.js";
import { idMethods, parentGetters, searchMethods, selectorMethods } from "./query.js";
import { documentUrl } from "./urls.js";
import { treeWalker } from "./walker.js";

/** @typedef {import("./tree.js").Tree} Tree */

/** The window that shows each page. @type {WeakMap<object, object>} */
export const windows = new WeakMap();

/**
 * Returns the page if the tree is its own document, or null for one from `DOMParser`.
 * @param {Tree} tree
 */
const shownIn = (tree) => (tree.shown ? tree.page : null);

/**
 * Notes that Chrome would answer differently for a page of plain XML, which it wraps in its own viewer.
 * @param {Tree} tree
 * @param {string} member
 */
function noteViewer(tree, member) {
  const namespace = tree.shown && tree.kind === "xml" ? tree.name(tree.children(0)[0])[2] : XHTML;
  if (namespace !== XHTML && namespace !== SVG) tree.note(`document.${member} of an XML page`);
}

/** @param {Tree} tree @param {string[]} tags */
function section(tree, ...tags) {
  noteViewer(tree, tags[0]);
  const [html] = tree.children(0, "html");
  return html === undefined ? null : tree.wrap(tree.children(html, ...tags)[0]);
}

/** @param {string} selector @returns {(tree: Tree) => unknown} */
const htmlElements = (selector) => (tree) =>
  collection(
    tree,
    tree.all(0, selector).filter((id) => tree.tag(id)),
  );

/** @param {Tree} tree */
const doctype = (tree) => tree.childNodes(0).find((id) => tree.type(id) === DOCTYPE);

/** @param {Tree} tree */
function compatMode(tree) {
  if (tree.contentType !== "text/html") return "CSS1Compat";
  if (doctype(tree) === undefined) return "BackCompat";
  const declared = /<!doctype[^>]*>/i.exec(tree.source)?.[0] ?? "";
  return /^<!doctype\s+html\s*>/i.test(declared) ? "CSS1Compat" : tree.refuse("document.compatMode");
}

/** @param {Tree} tree */
function title(tree) {
  const [root] = tree.children(0);
  const namespace = tree.name(root)[2] === SVG ? SVG : XHTML;
  const candidates = namespace === SVG ? tree.children(root) : tree.all(0, "title");
  const found = candidates.find((id) => tree.name(id)[1] === "title" && tree.name(id)[2] === namespace);
  return found === undefined ? "" : collapse(tree.text(found));
}

/**
 * What `document.name` or `window.name` finds: one element, a collection of several, or undefined.
 * @param {Tree} tree @param {string} name @param {boolean} byId
 */
export function namedElement(tree, name, byId) {
  if (!name || tree.kind === "xml") return undefined;
  const value = quote(name);
  if (tree.one(0, `iframe[name=${value}], frame[name=${value}]`) !== NONE) tree.refuse(`the frame named ${name}`);
  const named = ["embed", "form", "img", "object"].map((tag) => `${tag}[name=${value}]`);
  const ids = tree.all(0, `${named}, ${byId ? `[id=${value}]` : `object[id=${value}], img[name][id=${value}]`}`);
  return ids.length > 1 ? collection(tree, ids) : (tree.wrap(ids[0]) ?? undefined);
}

const Document = declare("Document", Node, {
  get: {
    ...parentGetters,
    ...cached({
      forms: htmlElements("form"),
      images: htmlElements("img"),
      embeds: htmlElements("embed"),
      scripts: htmlElements("script"),
      links: htmlElements("a[href], area[href]"),
      anchors: htmlElements("a[name]"),
    }),
    documentElement(tree) {
      noteViewer(tree, "documentElement");
      return tree.wrap(tree.children(0)[0]);
    },
    contentType(tree) {
      noteViewer(tree, "contentType");
      return tree.contentType;
    },
    head: (tree) => section(tree, "head"),
    body: (tree) => section(tree, "body", "frameset"),
    doctype: (tree) => tree.wrap(doctype(tree)),
    title,
    compatMode,
    textContent: () => null,
    URL: documentUrl,
    documentURI: documentUrl,
    domain: (tree) => new URL(documentUrl(tree)).hostname,
    referrer: (tree) => shownIn(tree)?.load().referrer ?? "",
    cookie: (tree) => shownIn(tree)?.cookie() ?? "",
    location: (tree) => (tree.shown && tree.page ? locationOf(tree.page) : null),
    defaultView: (tree) => windows.get(shownIn(tree) ?? tree) ?? null,
    readyState: () => "complete",
    currentScript: () => null,
    hidden: (tree) => !tree.shown,
    visibilityState: (tree) => (tree.shown ? "visible" : "hidden"),
  },
  call: {
    ...selectorMethods,
    ...searchMethods,
    ...idMethods,
    getElementsByName: (tree, _, name) =>
      nodeList(
        tree,
        tree.all(0, `[name=${quote(String(name))}]`).filter((id) => tree.tag(id)),
      ),
    createTreeWalker: (_tree, _id, root, ...options) => treeWalker(root, ...options),
  },
  fallback: (tree, _, key) => namedElement(tree, key, false),
  refused: `implementation characterSet charset inputEncoding xmlEncoding xmlVersion xmlStandalone lastModified dir
    plugins designMode applets fgColor linkColor vlinkColor alinkColor bgColor all scrollingElement wasDiscarded
    prerendering featurePolicy webkitVisibilityState webkitHidden timeline fullscreenEnabled fullscreen
    webkitIsFullScreen webkitCurrentFullScreenElement webkitFullscreenEnabled webkitFullscreenElement rootElement
    activeViewTransition pictureInPictureEnabled activeElement styleSheets pointerLockElement fullscreenElement
    adoptedStyleSheets pictureInPictureElement customElementRegistry fonts adoptNode append captureEvents
    caretPositionFromPoint caretRangeFromPoint clear close createAttribute createAttributeNS createCDATASection
    createComment createDocumentFragment createElement createElementNS createEvent createExpression createNSResolver
    createNodeIterator createProcessingInstruction createRange createTextNode elementFromPoint elementsFromPoint
    evaluate execCommand exitFullscreen exitPictureInPicture exitPointerLock getAnimations getSelection hasFocus
    hasStorageAccess hasUnpartitionedCookieAccess importNode moveBefore open prepend queryCommandEnabled
    queryCommandIndeterm queryCommandState queryCommandSupported queryCommandValue releaseEvents replaceChildren
    requestStorageAccess startViewTransition webkitCancelFullScreen webkitExitFullscreen write writeln
    fragmentDirective browsingTopics hasPrivateToken hasRedemptionRecord ariaNotify`,
});

// The cookie jar is not part of the tree, so this is the one member that can be assigned.
Object.defineProperty(Document.prototype, "cookie", {
  /** @this {import("./interface.js").Wrapper} */
  set(text) {
    shownIn(this[TREE])?.setCookie(String(text));
  },
});

export const HTMLDocument = declare("HTMLDocument", Document, {});
export const XMLDocument = declare("XMLDocument", Document, {});
