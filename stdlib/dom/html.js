// The HTML element interfaces, each with every member that Chromium gives it: reflected, computed or refused.

import { collection } from "./collections.js";
import { HTMLElement } from "./element.js";
import * as forms from "./forms.js";
import { cached, declare } from "./interface.js";
import { words } from "./names.js";
import { integer, oneOf, reflect } from "./reflect.js";
import { cellGetters, rowGetters, sectionGetters, tableGetters } from "./tables.js";
import { baseHref, hyperlinkGetters, reflectUrl } from "./urls.js";

/** @typedef {import("./interface.js").Interface} Interface */
/** @typedef {import("./reflect.js").Reflected} Reflected */
/** @typedef {import("./interface.js").Members & Reflected & {tags?: string, parent?: Interface}} Row */

/** @type {import("./interface.js").Getters[string]} */
const text = (tree, id) => tree.text(id);

/** @type {import("./interface.js").Getters[string]} */
const href = (tree, id) => reflectUrl(tree, id, "href");

const VALIDATION = "willValidate validity validationMessage checkValidity reportValidity setCustomValidity";
const SUBMITTER =
  "formAction formEnctype formMethod formNoValidate formTarget popoverTargetElement popoverTargetAction";
const SELECTION =
  "selectionStart selectionEnd selectionDirection select setRangeText setSelectionRange createValueRange";
const FRAME = "contentDocument contentWindow getSVGDocument";
const ALIGNED = "align ch=char chOff=charoff vAlign";
const lengthLimits = { maxLength: integer("maxlength", -1, 0), minLength: integer("minlength", -1, 0) };

/** @type {Row} */
const hyperlink = {
  text: "coords download ping rel shape target",
  url: "href",
  tokens: "relList=rel",
  get: hyperlinkGetters,
  call: { toString: href },
  refused: "referrerPolicy interestForElement hrefTranslate attributionSrc",
};

const HTMLMediaElement = declare("HTMLMediaElement", HTMLElement, {
  get: reflect({ url: "src", flag: "autoplay loop controls defaultMuted=muted" }),
  refused: `error currentSrc crossOrigin networkState preload buffered readyState seeking currentTime duration paused
    defaultPlaybackRate playbackRate played seekable ended preservesPitch controlsList volume muted textTracks srcObject
    webkitAudioDecodedByteCount webkitVideoDecodedByteCount addTextTrack canPlayType captureStream load pause play
    loading sinkId remote disableRemotePlayback setSinkId mediaKeys setMediaKeys`,
});

/**
 * Keyed by the middle of the interface's name, which is also its tag unless `tags` is given.
 * @type {Record<string, Row>}
 */
const ROWS = {
  Anchor: {
    ...hyperlink,
    tags: "a",
    text: `${hyperlink.text} charset name rev hreflang type`,
    get: { ...hyperlinkGetters, text },
  },
  Area: { ...hyperlink, text: `${hyperlink.text} alt`, flag: "noHref" },
  Audio: { parent: HTMLMediaElement },
  Base: { text: "target", get: { href: baseHref } },
  Body: { text: "text link vLink aLink bgColor background" },
  BR: { text: "clear" },
  Button: {
    text: "name value",
    flag: "disabled",
    get: { ...forms.controlGetters, type: oneOf("type", "reset button", "submit") },
    refused: `${VALIDATION} ${SUBMITTER} commandForElement command interestForElement`,
  },
  Canvas: { refused: "width height captureStream getContext toBlob toDataURL transferControlToOffscreen" },
  Data: { text: "value" },
  DataList: { get: cached({ options: (tree, id) => collection(tree, tree.all(id, "option")) }) },
  Details: { text: "name", flag: "open" },
  Dialog: { flag: "open", refused: "returnValue closedBy close requestClose show showModal" },
  Div: { text: "align" },
  DList: { tags: "dl", flag: "compact" },
  Embed: { text: "type width height align name", url: "src", refused: "getSVGDocument" },
  FieldSet: { text: "name", flag: "disabled", get: forms.ownedGetters, refused: `${VALIDATION} type elements` },
  Font: { text: "color face size" },
  Form: {
    text: "acceptCharset=accept-charset name target rel",
    flag: "noValidate",
    get: forms.formGetters,
    override: forms.formControl,
    refused: "autocomplete encoding relList checkValidity reportValidity requestSubmit reset submit",
  },
  Frame: {
    text: "name scrolling frameBorder marginHeight marginWidth",
    url: "src longDesc",
    flag: "noResize",
    refused: FRAME,
  },
  FrameSet: { text: "cols rows" },
  Head: {},
  Heading: { tags: "h1 h2 h3 h4 h5 h6", text: "align" },
  HR: { text: "align color size width", flag: "noShade" },
  Html: { text: "version" },
  IFrame: {
    text: "srcdoc name width height allow align scrolling frameBorder marginHeight marginWidth",
    url: "src longDesc",
    flag: "allowFullscreen",
    tokens: "sandbox",
    refused: `${FRAME} referrerPolicy csp featurePolicy loading credentialless allowPaymentRequest privateToken
      browsingTopics adAuctionHeaders`,
  },
  Image: {
    tags: "img",
    text: "alt srcset sizes useMap name align border",
    url: "src longDesc lowsrc",
    flag: "isMap",
    get: { loading: oneOf("loading", "lazy eager", "auto") },
    refused: `crossOrigin width height naturalWidth naturalHeight complete currentSrc referrerPolicy decoding
      fetchPriority hspace vspace x y decode browsingTopics attributionSrc`,
  },
  Input: {
    text: "accept alt dirName max min name pattern placeholder step defaultValue=value align useMap",
    url: "src",
    flag: "defaultChecked=checked disabled multiple readOnly required",
    get: { ...forms.inputGetters, ...lengthLimits, size: integer("size", 20, 1) },
    refused: `${VALIDATION} ${SUBMITTER} ${SELECTION} autocomplete files height width indeterminate list valueAsDate
      valueAsNumber webkitdirectory webkitEntries incremental showPicker stepDown stepUp`,
  },
  Label: { text: "htmlFor=for", get: forms.labelGetters, refused: "form" },
  Legend: { text: "align", refused: "form" },
  LI: { text: "type", get: { value: integer("value", 0) } },
  Link: {
    text: "rel media hreflang type imageSrcset imageSizes charset rev target integrity",
    url: "href",
    flag: "disabled",
    tokens: "relList=rel sizes",
    refused: "crossOrigin as referrerPolicy fetchPriority sheet blocking",
  },
  Map: { text: "name", refused: "areas" },
  Marquee: {
    refused: "behavior bgColor direction height hspace loop scrollAmount scrollDelay trueSpeed vspace width start stop",
  },
  Menu: { flag: "compact" },
  Meta: { text: "name httpEquiv=http-equiv content media scheme" },
  Meter: { refused: "value min max low high optimum labels" },
  Mod: { tags: "del ins", text: "dateTime", url: "cite" },
  Object: {
    text: "type name useMap width height align archive code standby codeType border",
    url: "data codeBase",
    refused: `${VALIDATION} ${FRAME} form declare hspace vspace`,
  },
  OList: { tags: "ol", text: "type", flag: "reversed compact", get: { start: integer("start", 1) } },
  OptGroup: { text: "label", flag: "disabled" },
  Option: { flag: "disabled defaultSelected=selected", get: forms.optionGetters, refused: "form" },
  Output: {
    text: "name",
    get: { ...forms.controlGetters, value: text },
    refused: `${VALIDATION} htmlFor type defaultValue`,
  },
  Paragraph: { tags: "p", text: "align" },
  Param: { text: "name value type valueType" },
  Picture: {},
  Pre: { tags: "pre listing xmp", refused: "width" },
  Progress: { refused: "value max position labels" },
  Quote: { tags: "blockquote q", url: "cite" },
  Script: {
    text: "type charset integrity event htmlFor=for",
    url: "src",
    flag: "noModule async defer",
    get: { text },
    refused: "crossOrigin referrerPolicy fetchPriority blocking attributionSrc",
  },
  Select: {
    text: "name",
    flag: "disabled multiple required",
    get: forms.selectGetters,
    call: { item: (tree, id, index) => forms.selectOption(tree, id, String(index)) ?? null },
    fallback: forms.selectOption,
    refused: `${VALIDATION} autocomplete add namedItem showPicker`,
  },
  Slot: { text: "name", refused: "assign assignedElements assignedNodes" },
  Source: { text: "type srcset sizes media", url: "src", refused: "width height" },
  Span: {},
  Style: { text: "media type", refused: "disabled sheet blocking" },
  Table: {
    text: "align border frame rules summary width bgColor cellPadding cellSpacing",
    get: tableGetters,
    refused:
      "createCaption createTBody createTFoot createTHead deleteCaption deleteRow deleteTFoot deleteTHead insertRow",
  },
  TableCaption: { tags: "caption", text: "align" },
  TableCell: {
    tags: "td th",
    text: `${ALIGNED} headers axis height width bgColor abbr`,
    flag: "noWrap",
    get: { ...cellGetters, scope: oneOf("scope", "row col rowgroup colgroup", "") },
  },
  TableCol: { tags: "col colgroup", text: `${ALIGNED} width`, refused: "span" },
  TableRow: { tags: "tr", text: `${ALIGNED} bgColor`, get: rowGetters, refused: "deleteCell insertCell" },
  TableSection: { tags: "thead tbody tfoot", text: ALIGNED, get: sectionGetters, refused: "deleteRow insertRow" },
  Template: {
    get: { content: (tree, id) => tree.wrap(tree.content(id)) },
    refused: `shadowRootMode shadowRootDelegatesFocus shadowRootClonable shadowRootSerializable htmlFor
      shadowRootCustomElementRegistry shadowRootSlotAssignment shadowRootReferenceTarget`,
  },
  TextArea: {
    text: "dirName name placeholder wrap",
    flag: "disabled readOnly required",
    get: {
      ...forms.controlGetters,
      ...lengthLimits,
      value: text,
      defaultValue: text,
      type: () => "textarea",
      rows: integer("rows", 2, 1),
      cols: integer("cols", 20, 1),
    },
    refused: `${VALIDATION} ${SELECTION} autocomplete textLength`,
  },
  Time: { text: "dateTime" },
  Title: { get: { text } },
  Track: { text: "srclang label", url: "src", flag: "default", refused: "kind readyState track" },
  UList: { tags: "ul", text: "type", flag: "compact" },
  Video: {
    parent: HTMLMediaElement,
    url: "poster",
    flag: "playsInline disablePictureInPicture",
    get: { width: integer("width", 0, 0), height: integer("height", 0, 0) },
    refused: `videoWidth videoHeight webkitDecodedFrameCount webkitDroppedFrameCount cancelVideoFrameCallback
      getVideoPlaybackQuality requestPictureInPicture requestVideoFrameCallback`,
  },
};

/** @type {Map<string, Interface>} */
const byTag = new Map();
for (const [name, row] of Object.entries(ROWS)) {
  const type = declare(`HTML${name}Element`, row.parent ?? HTMLElement, {
    ...row,
    get: { ...reflect(row), ...row.get },
  });
  for (const tag of words(row.tags ?? name.toLowerCase())) byTag.set(tag, type);
}

const PLAIN = `abbr acronym address article aside b basefont bdi bdo big center cite code dd dfn dt em figcaption figure
  footer header hgroup i kbd main mark nav nobr noembed noframes noscript plaintext rb rp rt rtc ruby s samp search
  section small strike strong sub summary sup tt u var wbr`;
for (const tag of words(PLAIN)) byTag.set(tag, HTMLElement);

const HTMLUnknownElement = declare("HTMLUnknownElement", HTMLElement, {});

/** @param {string} tag */
export const htmlInterface = (tag) => byTag.get(tag) ?? (tag.includes("-") ? HTMLElement : HTMLUnknownElement);

// A form and a select can be spread, like the lists that they stand for.
for (const tag of ["form", "select"]) htmlInterface(tag).prototype[Symbol.iterator] = Array.prototype.values;
