// `Element`, and the base interfaces of HTML, SVG and MathML elements.

import { attributeMap, attributeMethods, dataset, prefixOf } from "./attributes.js";
import { innerText } from "./inner-text.js";
import { cached, declare, standardNames } from "./interface.js";
import { words } from "./names.js";
import { Node, tagName } from "./node.js";
import { closest, matches, parentGetters, searchMethods, selectorMethods, siblingGetters } from "./query.js";
import { oneOf, reflect } from "./reflect.js";
import { inlineStyle } from "./style.js";

/** @typedef {import("./tree.js").Tree} Tree */

const ARIA = words(`Atomic AutoComplete BrailleLabel BrailleRoleDescription Busy Checked ColCount ColIndex ColIndexText
  ColSpan Current Description Disabled Expanded HasPopup Hidden Invalid KeyShortcuts Label Level Live Modal MultiLine
  MultiSelectable Orientation Placeholder PosInSet Pressed ReadOnly Relevant Required RoleDescription RowCount RowIndex
  RowIndexText RowSpan Selected SetSize Sort ValueMax ValueMin ValueNow ValueText`);

export const Element = declare("Element", Node, {
  get: {
    ...parentGetters,
    ...siblingGetters,
    ...cached({ attributes: attributeMap }),
    ...reflect({
      text: "id className=class slot",
      nullable: `role ${ARIA.map((name) => `aria${name}=aria-${name.toLowerCase()}`).join(" ")}`,
      tokens: "classList=class part",
    }),
    tagName,
    localName: (tree, id) => tree.name(id)[1],
    namespaceURI: (tree, id) => tree.name(id)[2] || null,
    prefix: (tree, id) => prefixOf(tree.name(id)[0], tree.name(id)[1]),
    innerHTML: (tree, id) => tree.markup(id, false),
    outerHTML: (tree, id) => tree.markup(id, true),
    shadowRoot(tree, id) {
      const declared = tree.shown && tree.children(id, "template").some((child) => tree.has(child, "shadowrootmode"));
      if (declared) tree.refuse("a declarative shadow root");
      tree.noteIfScripted("element.shadowRoot");
      return null;
    },
  },
  call: { ...selectorMethods, ...searchMethods, ...attributeMethods, closest, matches, webkitMatchesSelector: matches },
  refused: `assignedSlot scrollTop scrollLeft scrollWidth scrollHeight clientTop clientLeft clientWidth clientHeight
    elementTiming customElementRegistry activeViewTransition after animate append attachShadow before checkVisibility
    computedStyleMap getAnimations getBoundingClientRect getClientRects getHTML hasPointerCapture insertAdjacentElement
    insertAdjacentHTML insertAdjacentText moveBefore prepend releasePointerCapture remove removeAttribute
    removeAttributeNS removeAttributeNode replaceChildren replaceWith requestFullscreen requestPointerLock scroll
    scrollBy scrollIntoView scrollIntoViewIfNeeded scrollTo setAttribute setAttributeNS setAttributeNode
    setAttributeNodeNS setHTML setHTMLUnsafe setPointerCapture startViewTransition toggleAttribute currentCSSZoom pseudo
    webkitRequestFullScreen webkitRequestFullscreen ariaNotify ariaActiveDescendantElement ariaControlsElements
    ariaDescribedByElements ariaDetailsElements ariaErrorMessageElements ariaFlowToElements ariaLabelledByElements`,
});

/** What HTML, SVG and MathML elements share. */
const styled = {
  get: { ...cached({ dataset, style: inlineStyle }), ...reflect({ flag: "autofocus" }) },
  refused: "nonce tabIndex attributeStyleMap blur focus focusGroup focusGroupStart",
};

/** @param {Tree} tree @param {number} id */
function contentEditable(tree, id) {
  if (!tree.has(id, "contenteditable")) return "inherit";
  const value = tree.keyword(id, "contenteditable") || "true";
  return ["true", "false", "plaintext-only"].includes(value) ? value : "inherit";
}

export const HTMLElement = declare("HTMLElement", Element, {
  get: {
    ...styled.get,
    ...reflect({ text: "title lang accessKey", flag: "inert" }),
    innerText,
    outerText: innerText,
    dir: oneOf("dir", "ltr rtl auto", ""),
    hidden: (tree, id) => (tree.keyword(id, "hidden") === "until-found" ? "until-found" : tree.has(id, "hidden")),
    contentEditable,
    isContentEditable(tree, id) {
      const states = tree
        .path(id)
        .map((ancestor) => (tree.tag(ancestor) ? contentEditable(tree, ancestor) : "inherit"));
      return (states.find((state) => state !== "inherit") ?? "false") !== "false";
    },
  },
  refused: `${styled.refused} translate draggable spellcheck autocapitalize autocorrect editContext enterKeyHint
    inputMode virtualKeyboardPolicy offsetParent offsetTop offsetLeft offsetWidth offsetHeight popover
    writingSuggestions attachInternals click hidePopover showPopover togglePopover`,
});

export const MathMLElement = declare("MathMLElement", Element, styled);

/** @param {string | null} value */
const animated = (value) => Object.freeze({ baseVal: value ?? "", animVal: value ?? "" });

const SVG_LINKS = words("a use image script pattern linearGradient radialGradient textPath mpath filter feImage");

// SVG has some seventy interfaces, nearly all geometry. One stands for them, and refuses any name that could be theirs.
export const SVGElement = declare("SVGElement", Element, {
  get: {
    ...styled.get,
    className: (tree, id) => animated(tree.attribute(id, "class")),
    href: (tree, id) =>
      SVG_LINKS.includes(tree.name(id)[1])
        ? animated(tree.attribute(id, "href") ?? tree.attribute(id, "xlink:href"))
        : undefined,
  },
  refused: `${styled.refused} x y width height target type media rel relList download hreflang ping referrerPolicy
    disabled sheet method decode decoding crossOrigin async getElementById`,
  fallback: (tree, _, key) =>
    /^[a-z]/.test(key) && !standardNames.has(key) ? tree.refuse(`element.${key}`) : undefined,
});
