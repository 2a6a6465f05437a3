// Reads the value that a label stands for.
import { iconText, readCell, readElement } from "./cells.js";
import { valueNodesOf } from "./labels.js";
import { joinPieces, lineOf, pieceOf, piecesOf } from "./text.js";

/** @import { ElementRule } from "../../plan.js" */
/** @import { Cell } from "./cells.js" */
/** @import { Label } from "./labels.js" */
/** @import { View } from "./view.js" */

/**
 * What a checkbox or a group of radio buttons says, or undefined if the nodes hold neither.
 * @type {(elements: Element[], view: View) => string | undefined}
 */
export function choiceText(elements, view) {
  const CHOICE = "input[type=checkbox], input[type=radio]";
  const boxes = elements.flatMap((element) =>
    element.matches(CHOICE) ? [element] : [...element.querySelectorAll(CHOICE)],
  );
  const isChecked = (/** @type {Element} */ box) =>
    view.live ? /** @type {HTMLInputElement} */ (view.original(box)).checked : box.hasAttribute("checked");
  if (boxes.length < 2) return boxes.length ? String(isChecked(boxes[0])) : undefined;
  const labels = elements
    .flatMap((element) => [element, ...element.querySelectorAll("label")])
    .filter((it) => it.localName === "label");
  const labelOf = (/** @type {Element} */ box) =>
    labels.find((label) => label.contains(box) || (box.id && label.getAttribute("for") === box.id));
  return boxes
    .filter(isChecked)
    .map((box) => [labelOf(box)].map((label) => (label ? lineOf(label, view) : box.getAttribute("value"))))
    .join(", ");
}

/** @type {(label: Label, rule: ElementRule, view: View) => Cell} */
export function readLabelled(label, rule, view) {
  const nodes = valueNodesOf(label, view);
  const elements = /** @type {Element[]} */ (nodes.filter((node) => node.nodeType === 1));
  const { at } = rule;
  if (at) {
    const cells = elements.flatMap(
      (element) => (element.matches(at) ? readElement(element, rule, view) : readCell(element, rule, view)) ?? [],
    );
    return rule.all ? cells : (cells[0] ?? null);
  }
  const choice = choiceText(elements, view);
  if (choice !== undefined) return choice;
  // A widget may hide the field that it stands for.
  const isField = nodes.length === 1 && elements[0]?.matches("input, select, textarea");
  const inner =
    rule.own && elements.length === 1 && !nodes.some((node) => node.nodeType === 3 && node.textContent?.trim())
      ? [...elements[0].childNodes]
      : nodes;
  const pieces = isField
    ? [pieceOf(elements[0], view)]
    : piecesOf(inner, view).filter((piece) => !rule.own || !piece.tag);
  const { text } = joinPieces({}, [{ text: label.rest && `${label.rest} ` }, ...pieces]);
  // In a line of facts, a bar ends the value.
  const isInLine = !pieces.some((piece) => piece.text.includes("\n")) && !isField;
  const value = (isInLine ? text.replace(/\s\|\s.*/, "") : text).replace(/^\s*[:：]/, "");
  return value.trim() || elements.length !== 1 ? value : iconText(elements[0]);
}
