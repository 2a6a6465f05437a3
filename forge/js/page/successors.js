// Finds the control that has taken the place of a step's target. It runs in the page.
import { describeAction } from "../../../stdlib/page/lasting.js";
import { accessibleName, fieldSelector } from "../../../stdlib/page/roles.js";
import { resolveTarget } from "../../../stdlib/page/search.js";
import { boxesOf, controlOf, is, selectAll } from "../../../stdlib/page/targets.js";

/**
 * The targets that may stand for one that is gone: by another of its old targets, or else by its words. Failing those,
 * the button that sends a form may have any name, since the host checks what it sends.
 * @param {{target: string, clues: string[], purpose: import("../../../stdlib/page/targets.js").Purpose, others: string[], sends: boolean}} step
 *   `others` are the targets of the other steps.
 */
export function findSuccessors({ target, clues, purpose, others, sends }) {
  const DESTRUCTIVE = /delete|remove|discard|cancel|reset|clear|trash|archive|close|draft/i;
  /** @type {(own: string, use: typeof purpose) => Element[]} */
  const resolve = (own, use) => {
    const match = resolveTarget(own, use, true);
    const element = match && (match.matches ?? 1) === 1 && controlOf(match.element, use);
    return element ? [element] : [];
  };
  const wordsOf = (/** @type {string} */ text) => [...(text.toLowerCase().match(/\p{L}{3,}/gu) ?? [])];
  const old = /^label=(.*)|\[name="(.*?)"\]/s.exec(target)?.slice(1).join("") ?? "";
  const taken = others.flatMap((other) => resolve(other, "click"));
  const isFree = (/** @type {Element} */ element) =>
    !taken.includes(element) && (!DESTRUCTIVE.test(accessibleName(element)) || DESTRUCTIVE.test(old));
  const byClue = clues.flatMap((clue) => (/^(role|label)=|^\[/.test(clue) ? resolve(clue, purpose) : []));
  const isField = purpose !== "click" || target.startsWith("label=");
  const controls = selectAll(
    isField ? fieldSelector() : "button, a[href], [role=button], input[type=submit i]",
    true,
  ).filter(
    (element) =>
      boxesOf(element).length &&
      controlOf(element, purpose) === element &&
      is(element, "[type=checkbox i], [type=radio i]") === (isField && purpose === "click"),
  );
  // A row's button is told by its row, which a name cannot stand for.
  const byWords = controls.filter(
    (element) =>
      !target.includes("[near=") && wordsOf(accessibleName(element)).some((word) => wordsOf(old).includes(word)),
  );
  const forms = taken.map((field) => /** @type {HTMLInputElement} */ (field).form).filter(Boolean);
  const senders = /** @type {HTMLButtonElement[]} */ (sends ? controls : []).filter(
    (button) => button.type === "submit" && forms.includes(button.form),
  );
  const found =
    [byClue, byWords, senders].map((all) => [...new Set(all.filter(isFree))]).find((all) => all.length) ?? [];
  return found.map((element) => describeAction(element, purpose));
}
