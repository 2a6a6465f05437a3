// Reports what a person does in a page, as steps. It runs in a world of its own, in each document of the window.
import { lookAtPage } from "../../../stdlib/page/feedback.js";
import { beginStep, clickedControl, describeAction } from "../../../stdlib/page/lasting.js";
import { clickableAround } from "../../../stdlib/page/search.js";
import { is, rememberPasswordFields } from "../../../stdlib/page/targets.js";

/** @import { TakenStep } from "../../../stdlib/steps.js" */

export function record() {
  const LOOK_DELAY = 100;
  const TEXT = `textarea, [contenteditable]:not([contenteditable=false i]),
    input:not([type=checkbox i], [type=radio i], [type=file i], [type=submit i], [type=button i], [type=reset i], [type=image i])`;
  const world = /** @type {any} */ (globalThis);
  if (world.isRecording) return;
  world.isRecording = true;
  const report = (/** @type {object} */ what) => world.reportToTap(JSON.stringify(what));
  /** A control can lose its name once it is used, so a field keeps its first description. */
  const described = new WeakMap();
  /** Whether the last step makes a click of its own, as Enter in a field and a press on a label do. */
  let ownsNextClick = false;

  /** @param {Partial<TakenStep>} step */
  const add = (step) => {
    const before = window === window.top ? beginStep().before : undefined;
    report({ step: { began: Date.now(), before, ...step, value: step.isSecret ? undefined : step.value } });
  };
  /** @type {(type: string, handle: (element: any, event: any) => void) => void} */
  const on = (type, handle) =>
    addEventListener(
      type,
      (event) => {
        const [element] = /** @type {Element[]} */ (event.composedPath());
        if (!event.isTrusted || !element.localName) return;
        rememberPasswordFields(element);
        handle(element, event);
      },
      { capture: true },
    );

  /** @param {Element} element */
  const addClick = (element) => {
    const control = clickedControl(element);
    const onlyFocuses =
      is(control, `:is(${TEXT}):not([readonly], [role=combobox]), input[type=file i], option`) ||
      (is(control, "select") && control.contains(element));
    const hasOwnText = [...element.childNodes].some((node) => node.nodeType === 3 && node.textContent?.trim());
    const isBlank = !clickableAround(element) && !hasOwnText && getComputedStyle(element).cursor !== "pointer";
    const isFieldsLabel = element.closest("label")?.control === control && is(control, "select");
    if (!onlyFocuses && !isBlank && !isFieldsLabel && !element.closest("[contenteditable=true], [contenteditable='']"))
      add({ action: "click", ...describeAction(element, "click") });
  };
  // A menu may open, or an option go, before the button comes up.
  on("pointerdown", (element, event) => {
    ownsNextClick = true;
    if (event.button === 0) addClick(element);
  });
  on("click", (element, event) => {
    if (event.detail > 0 || ownsNextClick) return;
    // By now a checkbox has changed.
    add({
      action: "click",
      ...describeAction(element, "click"),
      checked: element.type === "checkbox" ? element.checked : undefined,
    });
  });
  on("keydown", (element, { key, ctrlKey, metaKey, isComposing }) => {
    const isField = is(element, TEXT);
    const sends = key === "Enter" && isField && !isComposing && (is(element, "input") || ctrlKey || metaKey);
    const chooses =
      /^(Arrow(Up|Down)|Enter)$/.test(key) &&
      is(element, ":not(select):is([role=combobox], [role=listbox], [aria-autocomplete])");
    ownsNextClick = sends || chooses;
    if (ownsNextClick || key === "Escape")
      add({ action: "press", value: `${ctrlKey ? "Control+" : metaKey ? "Meta+" : ""}${key}` });
  });
  on("input", (element) => {
    if (is(element, "select"))
      return add({
        action: "select",
        ...describeAction(element, "select"),
        value: [...element.selectedOptions].map(({ label }) => label),
      });
    if (element.type === "file")
      return add({
        action: "upload",
        ...describeAction(element, "upload"),
        value: [...element.files].map(({ name }) => name),
        continues: !element.checkVisibility() && !element.labels?.length,
      });
    if (!is(element, TEXT)) return;
    if (!described.has(element)) described.set(element, describeAction(element, "type"));
    // biome-ignore lint/performance/useDomNodeTextContent: only the rendered text has the line breaks.
    add({ action: "type", ...described.get(element), value: element.value ?? element.innerText, continues: true });
  });

  if (window !== window.top) return;
  let isDue = false;
  const reportLook = () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      report({ look: lookAtPage() });
    }, LOOK_DELAY);
  };
  new MutationObserver(reportLook).observe(document, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
  });
  addEventListener("load", reportLook);
  reportLook();
}
