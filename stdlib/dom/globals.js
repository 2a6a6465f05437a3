// Classifies the global names that page code may use.

import { words } from "./names.js";

/** The globals of JavaScript itself. They resolve to the real global object. */
export const LANGUAGE = new Set(
  words(`AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array Boolean
  DataView Date DisposableStack Error EvalError FinalizationRegistry Float16Array Float32Array Float64Array Function
  Infinity Int16Array Int32Array Int8Array Intl Iterator JSON Map Math NaN Number Object Promise Proxy RangeError
  ReferenceError Reflect RegExp Set String SuppressedError Symbol SyntaxError Temporal TypeError URIError Uint16Array
  Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet WebAssembly decodeURI decodeURIComponent encodeURI
  encodeURIComponent escape eval isFinite isNaN parseFloat parseInt undefined unescape`),
);

/** Web globals that a page shares with the host. */
export const SHARED = new Set(
  words(`AbortController AbortSignal Blob DOMException Event EventTarget FormData Headers Request Response TextDecoder
  TextEncoder URL URLSearchParams atob btoa clearInterval clearTimeout console performance queueMicrotask setInterval
  setTimeout structuredClone`),
);

/** Interfaces that we have, but whose constructors would make a node or read a form. */
export const REFUSED_CONSTRUCTORS = new Set(words("Comment Document DocumentFragment Text FormData"));

/** Chromium's lower-case members of `window` that we lack, and the interfaces that scripts most often reach for. */
const REFUSED = new Set(
  words(`customElements history navigation locationbar menubar personalbar scrollbars statusbar toolbar status frames
  length external screen innerWidth innerHeight scrollX pageXOffset scrollY pageYOffset visualViewport screenX screenY
  outerWidth outerHeight devicePixelRatio event clientInformation offscreenBuffering screenLeft screenTop styleMedia
  isSecureContext crossOriginIsolated scheduler trustedTypes crypto indexedDB blur captureEvents close createImageBitmap
  find focus getComputedStyle getSelection matchMedia moveBy moveTo open postMessage print releaseEvents reportError
  requestIdleCallback cancelIdleCallback resizeBy resizeTo scroll scrollBy scrollTo stop chrome crashReport cookieStore
  caches documentPictureInPicture fetchLater getScreenDetails queryLocalFonts showDirectoryPicker showOpenFilePicker
  showSaveFilePicker originAgentCluster viewport credentialless fence launchQueue speechSynthesis requestResize
  addEventListener removeEventListener dispatchEvent when
  Audio BroadcastChannel ClipboardEvent CustomEvent DataTransfer EventSource File FileReader FocusEvent Image InputEvent
  IntersectionObserver KeyboardEvent MessageChannel MouseEvent MutationObserver Notification Option PerformanceObserver
  PointerEvent Range ResizeObserver ShadowRoot WebSocket Window Worker XMLHttpRequest XPathEvaluator XPathResult
  XSLTProcessor`),
);

const EVENTS = words(`load error message click scroll resize focus blur input change submit storage popstate hashchange
  unload before key mouse pointer touch page drag animation transition unhandled`);
const EVENT_HANDLER = new RegExp(`^on(${EVENTS.join("|")})[a-z]*$`);

/** @param {string} name */
export const isRefused = (name) => REFUSED.has(name) || EVENT_HANDLER.test(name) || /^webkit[A-Z]/.test(name);

/**
 * Chromium has about a thousand interfaces, and any name of this shape may be one.
 * @param {string} name
 */
export const mayBeInterface = (name) => /^([A-Z][A-Za-z\d]*[a-z][A-Za-z\d]*|GPU|HID|USB)$/.test(name);
