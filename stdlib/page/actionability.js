// Checks whether the element that `searchDocument` has stored can be acted on, and at which point. The page only
// reports what it finds; the host decides whether to wait.
import {
  boxesOf,
  collapseSpace,
  controlOf,
  is,
  isElement,
  labelOf,
  pageState,
  preferring,
  selectAll,
} from "./targets.js";

/** @import { Purpose } from "./targets.js" */
/** @typedef {{x: number, y: number}} Point */
/**
 * The element's name for messages, with the reason that it cannot be acted on or the point at which it can.
 * @typedef {{name: string, obstacle?: string, point?: Point}} Actionability
 */

/**
 * Names an element for an error message: `<button#buy.primary> "Buy"`.
 * @param {Element} element
 */
export function nameOf(element) {
  const id = element.getAttribute("id");
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  const content = is(element, "textarea, [contenteditable]") ? "" : collapseSpace(element.textContent ?? "");
  const text = (content || labelOf(element)).slice(0, 60).toWellFormed();
  return `<${element.localName}${id ? `#${id}` : ""}${classes.join("")}>${text && ` ${JSON.stringify(text)}`}`;
}

/**
 * Returns an element and its ancestors as rendered, innermost first, across slots and shadow roots.
 * @param {Element | null} element
 * @returns {Element[]}
 */
export function composedPathOf(element) {
  if (!element) return [];
  const host = /** @type {ShadowRoot | null} */ (element.parentNode)?.host;
  return [element, ...composedPathOf(element.assignedSlot ?? element.parentElement ?? (isElement(host) ? host : null))];
}

/**
 * Like `elementFromPoint`, but it descends into open shadow roots.
 * @param {Point} point
 */
export function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  for (;;) {
    const inner = hit?.shadowRoot?.elementFromPoint(x, y);
    if (!inner || inner === hit) return hit;
    hit = inner;
  }
}

/**
 * Returns the code editor that a textarea belongs to, or null. Such editors take their keys through a hidden textarea.
 * @param {Element} element
 */
export function codeEditorOf(element) {
  return is(element, "textarea") ? element.closest(".CodeMirror, .monaco-editor, .ace_editor") : null;
}

/**
 * Returns the element that a person would click to use this one: the code editor for its hidden textarea, the label for
 * a checkbox that is styled away, or else the element itself.
 * @param {Element} element
 */
export function hitAreaOf(element) {
  const { labels } = /** @type {HTMLInputElement} */ (element);
  const isTiny = boxesOf(element).every((box) => box.width < 3 || box.right < 0);
  const isToggle = is(element, "input:is([type=checkbox i], [type=radio i], [type=file i])");
  const label = isTiny && isToggle ? [...(labels ?? [])].find((candidate) => boxesOf(candidate).length) : null;
  return codeEditorOf(element) ?? label ?? (isTiny ? dropdownOver(element) : null) ?? element;
}

/**
 * The dropdown that a script has drawn for a hidden <select>, or around the tiny field of its own search.
 * @param {Element} element
 */
export function dropdownOver(element) {
  if (!is(element, "select, input[role=combobox]")) return null;
  const near = is(element, "select") ? [element.nextElementSibling, element.previousElementSibling] : [];
  const around = composedPathOf(element).slice(1, 4);
  return [...near, ...around].find((it) => it && looksLikeDropdown(it) && boxesOf(it).length) ?? null;
}

/**
 * Whether an element's markup says that it opens a list of choices, so that a click on it does nothing else.
 * @param {Element} element
 */
export function looksLikeDropdown(element) {
  const DECLARED = "[role=combobox], [role=listbox], [aria-haspopup]:not([aria-haspopup=false])";
  const names = [element, element.parentElement].map((it) => `${it?.getAttribute("class")} ${it?.getAttribute("id")}`);
  const isNamed = /select(?!ed)|dropdown|combo|picker|chosen|choices|ts-wrapper/i.test(
    is(element, "label") ? "" : names.join(" "),
  );
  const { form, type } = /** @type {HTMLButtonElement} */ (element);
  return is(element, DECLARED) || (isNamed && !is(element, "label, form") && !(form && type === "submit"));
}

/**
 * Whether an action can be done on an element that is not its usual control.
 * @param {Element} element
 * @param {Purpose} purpose
 */
export function standsInFor(element, purpose) {
  if (purpose === "select") return looksLikeDropdown(element) || is(element, "[tabindex]:not(a, button, input)");
  const isButton = element.closest("button, a, [role=button], [onclick], [tabindex], input[type=button i]") !== null;
  return purpose === "upload" && (isButton || getComputedStyle(element).cursor === "pointer");
}

/**
 * Whether a click at the point would reach the element.
 * @param {Element} element
 * @param {Point} point
 */
export function receivesPointer(element, point) {
  const path = composedPathOf(elementAt(point));
  const { labels } = /** @type {HTMLInputElement} */ (element);
  const own = [element, hitAreaOf(element), ...(labels ?? [])];
  const index = path.findIndex((node) => own.includes(node));
  // A link inside a label would take the click for itself.
  if (index >= 0) return !path[index].matches("label") || !path.slice(0, index).some((node) => is(node, "a[href]"));
  // Hit testing reports slotted text as the shadow host, though the click does go through the slot.
  const slots = [...element.querySelectorAll("slot")];
  if (slots.some((slot) => slot.assignedNodes().some((node) => !isElement(node) && node.parentElement === path[0])))
    return true;
  // Text with `pointer-events: none` passes the click to the control around it.
  const control = composedPathOf(element).find((ancestor) =>
    is(ancestor, "a[href], button, label, summary, [role=button]"),
  );
  return control !== undefined && getComputedStyle(element).pointerEvents === "none" && path.includes(control);
}

/**
 * Returns points to try in the viewport: the center of each visible box first, then points nearer the edges.
 * @param {Element} hitArea
 */
export function candidatePoints(hitArea) {
  const boxes = boxesOf(hitArea)
    .map(({ left, top, right, bottom }) => {
      const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
      return { x, y, w: Math.min(right, innerWidth) - x, h: Math.min(bottom, innerHeight) - y };
    })
    .filter(({ w, h }) => w > 0 && h > 0);
  const fractions = [0.5, 0.15, 0.85].flatMap((down) => [0.5, 0.15, 0.85].map((across) => [across, down]));
  return fractions.flatMap(([across, down]) => boxes.map(({ x, y, w, h }) => ({ x: x + w * across, y: y + h * down })));
}

/** Waits for an animation frame, with a timeout, because an iframe that is out of sight gets none. */
export function nextAnimationFrame() {
  // Where scripts are off, as in a sandbox, no callback ever comes.
  if (matchMedia("(scripting: none)").matches) return Promise.resolve();
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 250);
  });
}

/**
 * Whether the element's center stays in place from one animation frame to the next.
 * @param {Element} hitArea
 */
export async function isStable(hitArea) {
  const middle = () => {
    const { x, y, width, height } = boxesOf(hitArea)[0] ?? new DOMRect();
    return [x + width / 2, y + height / 2];
  };
  await nextAnimationFrame();
  const [x, y] = middle();
  // A busy Chrome may give two frames the same time, and then no animation has moved.
  const clock = () => Number(document.timeline.currentTime);
  const since = clock();
  for (let frames = 0; frames < 4 && clock() - since < 4; frames += 1) await nextAnimationFrame();
  const [nowX, nowY] = middle();
  return Math.hypot(nowX - x, nowY - y) < 0.01;
}

/**
 * Returns why the element's kind or state rules out this action, or undefined. Its position is not considered.
 * @param {Element} element
 * @param {Purpose} purpose
 */
export function stateObstacle(element, purpose) {
  const wanted = { type: "a text field", select: "a dropdown", upload: "a file input, or a button for one" };
  if (purpose in wanted && controlOf(element, purpose) !== element && !standsInFor(element, purpose)) {
    return `is not ${wanted[/** @type {"type"} */ (purpose)]}`;
  }
  if (!is(element, purpose === "upload" ? "input[type=file i]" : ":not(*)") && !boxesOf(hitAreaOf(element)).length)
    return "is not visible";
  if (purpose === "hover") return undefined;
  const control = element.closest("label")?.control;
  const inside = composedPathOf(element).filter((ancestor) => !is(ancestor, "fieldset"));
  if ([...inside, control].some((candidate) => candidate && is(candidate, ":disabled, [aria-disabled=true i]")))
    return "is disabled";
  if (purpose === "type" && is(element, "[readonly], [aria-readonly=true i]")) return "is read-only";
}

/**
 * Checks that the target is visible, enabled, stable and not covered, scrolling it into view if need be.
 * @param {Purpose} purpose
 * @param {number} tries The number of earlier tries. Retries vary the scroll alignment, to get clear of a fixed bar.
 * @returns {Promise<Actionability>}
 */
export async function checkActionability(purpose, tries) {
  const element = pageState().target;
  if (!element?.isConnected) return { name: "it", obstacle: "left the page" };
  const name = nameOf(element);
  const { matches = 1 } = pageState();
  const obstacle = matches > 1 ? `is one of ${matches} that match` : stateObstacle(element, purpose);
  if (obstacle || (purpose === "upload" && is(element, "input[type=file i]"))) return { name, obstacle };
  const hitArea = hitAreaOf(element);
  const [first] = candidatePoints(hitArea);
  if (tries > 0 || window !== window.top || !first || !receivesPointer(element, first)) {
    const block = /** @type {const} */ (["center", "center", "end", "start"])[tries % 4];
    hitArea.scrollIntoView({ block, inline: "center", behavior: "instant" });
  }
  if (!(await isStable(hitArea))) return { name, obstacle: "is still moving" };
  const points = candidatePoints(hitArea);
  const point = points.find((candidate) => receivesPointer(element, candidate));
  const cover = points.length ? elementAt(points[0]) : null;
  if (point) return { name, point, obstacle: stateObstacle(element, purpose) };
  if (!cover) return { name, obstacle: element.isConnected ? "is outside the viewport" : "left the page" };
  return { name, obstacle: `is covered by ${nameOf(outermostCover(cover, element))}` };
}

/**
 * Returns the outermost ancestor of `cover` that does not contain `element`, so that an error names a dialog rather
 * than a word in it.
 * @param {Element} cover
 * @param {Element} element
 */
export function outermostCover(cover, element) {
  const shared = composedPathOf(element);
  return composedPathOf(cover).findLast((ancestor) => !shared.includes(ancestor)) ?? cover;
}

/**
 * Maps a point in a child frame to this document, and checks that the frame is stable and not covered there. It also
 * starts to listen for pointer events on the frame's element, for `frameCaughtClick`.
 * @param {number} index
 * @param {Point} inner
 * @returns {Promise<Omit<Actionability, "name">>}
 */
export async function mapToParentFrame(index, inner) {
  const frame = /** @type {HTMLElement} */ (pageState().frames[index]);
  if (!(await isStable(frame))) return { obstacle: "is in a frame that is still moving" };
  const point = toParentPoint(frame, inner);
  const hit = elementAt(point);
  if (hit !== frame) {
    return { obstacle: hit ? `is covered by ${nameOf(outermostCover(hit, frame))}` : "is outside the viewport" };
  }
  pageState().watch?.abort();
  const watch = new AbortController();
  const onPointer = (/** @type {Event} */ event) => event.isTrusted && watch.abort();
  for (const type of ["pointerdown", "pointerup"]) frame.addEventListener(type, onPointer, { signal: watch.signal });
  pageState().watch = watch;
  return { point };
}

/** Whether the frame's element, instead of its document, got a press or a release since `mapToParentFrame`. */
export function frameCaughtClick() {
  return pageState().watch?.signal.aborted;
}

export function isTargetConnected() {
  return pageState().target?.isConnected;
}

/**
 * Converts a point in a frame's viewport to this document's, allowing for borders, padding, zoom and transforms.
 * @param {HTMLElement} frame
 * @param {Point} inner
 */
export function toParentPoint(frame, { x, y }) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const [left, top] = [style.paddingLeft, style.paddingTop].map(Number.parseFloat);
  // Rotation and scaling keep the frame's center at the center of its bounding box.
  const matrix = new DOMMatrix();
  for (const { rotate, scale, transform } of composedPathOf(frame).map((ancestor) => getComputedStyle(ancestor))) {
    const own = [
      /^\S+deg$/.test(rotate) && `rotate(${rotate})`,
      scale !== "none" && `scale(${scale.split(" ", 2)})`,
      transform !== "none" && transform,
    ];
    matrix.preMultiplySelf(new DOMMatrix(own.filter(Boolean).join(" ")));
  }
  const zoom = frame.currentCSSZoom ?? 1;
  const across = (frame.clientLeft + left + x - frame.offsetWidth / 2) * zoom;
  const down = (frame.clientTop + top + y - frame.offsetHeight / 2) * zoom;
  return {
    x: box.x + box.width / 2 + matrix.a * across + matrix.c * down,
    y: box.y + box.height / 2 + matrix.b * across + matrix.d * down,
  };
}

/**
 * Checks the target again after the pointer has moved, which can open a menu over it or move it. Chrome routes input
 * between frames by hit-test data that may lag, so inside a frame `:hover` must confirm that the pointer is there.
 * @param {Point} point
 */
export function obstacleUnderPointer(point) {
  const element = pageState().target;
  if (!element?.isConnected) return "left the page";
  const cover = elementAt(point);
  if (!receivesPointer(element, point))
    return `is covered by ${cover ? nameOf(outermostCover(cover, element)) : "nothing"}`;
  return window === window.top || cover?.matches(":hover") ? undefined : "is not under the pointer";
}

export async function scrollToCenter() {
  const element = /** @type {Element} */ (pageState().target);
  if (!boxesOf(element).length) return { name: nameOf(element), obstacle: "is not visible" };
  element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  await isStable(element);
  return { name: nameOf(element) };
}

/**
 * Scrolls what a person's wheel would: a pane that fills most of the window, or else the document, or where that has
 * no more than a margin to scroll, its largest pane.
 * @param {number} sign 1 for down, -1 for up.
 * @param {number} [pixels]
 */
export async function scrollPage(sign, pixels) {
  const [MAIN_PANE_SHARE, MARGIN_SHARE] = [0.5, 0.25];
  const root = document.scrollingElement ?? document.documentElement;
  const rangeOf = (/** @type {Element} */ element) => element.scrollHeight - element.clientHeight;
  const shareOf = (/** @type {Element} */ element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const [width, height] = [
      Math.min(right, innerWidth) - Math.max(left, 0),
      Math.min(bottom, innerHeight) - Math.max(top, 0),
    ];
    return (Math.max(width, 0) * Math.max(height, 0)) / (innerWidth * innerHeight);
  };
  const canMove = (/** @type {Element} */ element) =>
    (sign > 0 ? rangeOf(element) - element.scrollTop : element.scrollTop) >= 1;
  const panes = selectAll("*", true)
    .filter(
      (element) => element !== root && rangeOf(element) > 1 && /auto|scroll/.test(getComputedStyle(element).overflowY),
    )
    .sort((a, b) => shareOf(b) - shareOf(a));
  const [largest] = preferring(
    panes.filter((pane) => shareOf(pane) >= shareOf(panes[0]) / 2),
    canMove,
  );
  const isMain = largest && (shareOf(largest) >= MAIN_PANE_SHARE || rangeOf(root) < innerHeight * MARGIN_SHARE);
  const pane = isMain && canMove(largest) ? largest : root;
  pane.scrollBy({ top: sign * (pixels ?? pane.clientHeight * 0.8), behavior: "instant" });
  await isStable(pane);
}
