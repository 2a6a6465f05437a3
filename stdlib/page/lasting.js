// Names an element by a target that will find it again on another day: by what a person sees, before any selector.
import { elementAt, hitAreaOf } from "./actionability.js";
import { selectorOf } from "./describe.js";
import { collectMessages, lookAtPage } from "./feedback.js";
import { accessibleName, bareName, byName, fieldSelector, roleOf, textsNear } from "./roles.js";
import { clickableAround, resolveTarget } from "./search.js";
import { controlOf, is, pageState, selectAll } from "./targets.js";

/** @import { TakenStep } from "../steps.js" */
/** @import { Purpose } from "./targets.js" */

/** The targets that name an element by its label, or by its role and name. @param {Element} element */
export function namedTargets(element) {
  const [MAX_NAME_LENGTH, MAX_NEAR] = [80, 3];
  const name = bareName(accessibleName(element));
  if (!name || name.length > MAX_NAME_LENGTH) return [];
  const own = `role=${roleOf(element) || "text"}[name=${JSON.stringify(name)}]`;
  const namesakes = byName(own) ?? [];
  const nearby = textsNear(element, namesakes).sort((a, b) => Number(/\p{L}/u.test(b)) - Number(/\p{L}/u.test(a)));
  const inRow = nearby.slice(0, MAX_NEAR).map((text) => `${own}[near=${JSON.stringify(text)}]`);
  // A row's only button today is one of many tomorrow.
  const isInRow = is(element, ":is(tr, [role=row]) :is(button, [role=button])") && !element.closest("form table");
  return [...(is(element, fieldSelector()) ? [`label=${name}`] : []), ...(isInRow ? [...inRow, own] : [own, ...inRow])];
}

/** The selectors that rest on an attribute which its author chose. @param {Element} element */
export function attributeTargets(element) {
  const isGenerated = (/** @type {string} */ value) =>
    /\d{3}|[:«]|^(ember|react|radix|mui|rc)|-[a-z\d]*\d[a-z\d]*-/i.test(value);
  const by = (/** @type {string} */ name) => {
    const value = element.getAttribute(name);
    return value && !isGenerated(value) ? `[${name}=${JSON.stringify(value)}]` : "";
  };
  const named = by("name") && by("name") + (is(element, "[type=radio i], [type=checkbox i]") ? by("value") : "");
  return [by("data-testid"), by("data-test"), by("data-qa"), by("id"), named].filter(Boolean);
}

/**
 * The control that a click on an element works. That of a label is its field, and that of a dropdown which is drawn
 * over a <select> is the <select>.
 * @param {Element} element
 */
export function clickedControl(element) {
  const control = clickableAround(element) ?? element;
  const native = selectAll("select", true).find((it) => hitAreaOf(it) !== it && hitAreaOf(it).contains(element));
  const isOpener = native && !element.closest("[role=option], [role=listbox], li");
  const { control: labelled } = /** @type {HTMLLabelElement} */ (control);
  return isOpener ? native : (labelled ?? control);
}

/** Whether a field takes what must not be kept: a password, a one-time code or a card's number. @param {Element} field */
export function isSecretField(field) {
  const SECRET = `[type=password i], [autocomplete*=password i], [autocomplete=one-time-code i], [autocomplete=cc-number i],
    [autocomplete=cc-csc i], [name=password i], [id=password i]`;
  return is(field, SECRET) || pageState().passwords.has(/** @type {HTMLInputElement} */ (field));
}

/**
 * Describes a step that is about to be taken on an element.
 * @type {(element: Element, purpose: Purpose, given?: string) => Partial<TakenStep>}
 */
export function describeAction(element, purpose, given = "") {
  const control = purpose === "click" ? clickedControl(element) : element;
  const finds = (/** @type {string} */ target) => {
    const match = resolveTarget(target, purpose, true);
    const found = match && (controlOf(match.element, purpose) ?? match.element);
    return found && (match.matches ?? 1) === 1 && (purpose === "click" ? clickedControl(found) : found) === control;
  };
  const candidates = [
    ...namedTargets(control),
    ...attributeTargets(control),
    ...(/^(@\d+)?$/.test(given) ? [] : [given]),
  ];
  const [target = selectorOf(element), ...others] = [...new Set(candidates)].filter(finds);
  const { type, checked, form } = /** @type {HTMLInputElement} */ (control);
  const SEARCH = "[type=search i], [role=searchbox], [name=q], [role=search] *, search *";
  return {
    target,
    others,
    isSecret: purpose === "type" && isSecretField(control),
    checked: purpose === "click" && type === "checkbox" ? !checked : undefined,
    isSearch: is(control, SEARCH) || /search|query|find|filter/i.test(form?.getAttribute("action") ?? ""),
  };
}

/** Describes a step on the stored target. @type {(purpose: Purpose, given: string) => Partial<TakenStep>} */
export function describeTarget(purpose, given) {
  return describeAction(/** @type {Element} */ (pageState().target), purpose, given);
}

/** Describes a click at a point of the viewport. @param {import("./actionability.js").Point} point */
export function describePoint(point) {
  return describeAction(elementAt(point) ?? document.body, "click");
}

/** How the page looks before a step, and whether a key would go to a secret field. */
export function beginStep() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  const before = lookAtPage();
  collectMessages();
  // The keys that go to a frame may be a password too.
  return { before, hasSecretFocus: focused !== null && (isSecretField(focused) || is(focused, "iframe, frame")) };
}
