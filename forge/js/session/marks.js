// Writes steps as a plan has them, with a placeholder wherever a marked value was entered or chosen.
import { literalText } from "../../../stdlib/plans/template.js";

/** @import { PlanStep } from "../../../stdlib/steps.js" */
/** @import { ArgSpec } from "../../../stdlib/tap.js" */
/** @import { Argument } from "../arguments.js" */
/** @import { Done } from "./tidy.js" */

const QUOTED = /\[(name|near)=("(?:[^"\\]|\\.)*")\]/g;

/** Matches a value where it is not a part of a longer word or number. @param {string} value */
const wholeWords = (value) =>
  new RegExp(`(?<![\\p{L}\\p{N}])${value.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}])`, "u");

export class Marks {
  /** The arguments that steps need, and that the user did not mark. @type {Record<string, ArgSpec>} */
  added = {};

  /**
   * @param {Argument[]} marked
   * @param {Done[]} steps
   */
  constructor(marked, steps) {
    this.marked = marked;
    const entered = steps.flatMap(({ value, dialog }) => [value ?? [], dialog?.text ?? []].flat());
    /** A value that was entered by itself is not looked for within other texts, where it may be by chance. */
    this.notEntered = marked
      .filter(({ value }) => !entered.includes(value))
      .sort((a, b) => b.value.length - a.value.length);
    /** Two arguments with one value go to its fields in their order. */
    this.unused = [...marked];
  }

  /** @type {(text: string) => string} */
  #text(text) {
    const equal = this.unused.find(({ value }) => value === text) ?? this.marked.find(({ value }) => value === text);
    this.unused = this.unused.filter((argument) => argument !== equal);
    if (equal) return `{{${equal.name}}}`;
    const within = this.notEntered.find(({ value }) => wholeWords(value).test(text));
    return within
      ? text
          .split(wholeWords(within.value))
          .map((part) => this.#text(part))
          .join(`{{${within.name}}}`)
      : literalText(text);
  }

  /** @param {string} target */
  #target(target) {
    const label = this.notEntered.find(({ value }) => target === `label=${value}`);
    if (label) return `label={{${label.name}}}`;
    return literalText(target).replace(target.startsWith("role=") ? QUOTED : /$^/g, (all, attribute, quoted) => {
      const equal = this.marked.find(({ value }) => value === JSON.parse(quoted));
      // A button keeps its name, though a text that was typed may be the same word.
      const isChosen =
        equal && (this.notEntered.includes(equal) || attribute === "near" || !target.startsWith("role=button"));
      return isChosen ? `[${attribute}="{{${equal.name}|json}}"]` : all;
    });
  }

  /** @type {(base: string, spec: ArgSpec) => string} */
  #add(base, spec) {
    const isTaken = (/** @type {string} */ name) => name in this.added || this.marked.some((it) => it.name === name);
    let name = base;
    for (let number = 2; isTaken(name); number += 1) name = `${base}${number}`;
    this.added[name] = spec;
    return `{{${name}}}`;
  }

  /** A password was not kept, and a tap may read only the files that its user names. @param {Done} step */
  #value({ action, value = "", isSecret, target }) {
    if (isSecret) return this.#add("password", { type: "secret", required: true, description: target });
    const texts = [value].flat().map((text) => {
      const isUnmarkedFile = action === "upload" && !this.marked.some((it) => it.value === text);
      return isUnmarkedFile
        ? this.#add("file", { required: true, description: "The path of a file" })
        : this.#text(text);
    });
    return texts.length === 1 ? texts[0] : texts;
  }

  /** @type {(step: Done, sends: string | undefined) => PlanStep} */
  step(step, sends) {
    const { action, target, value, checked, dialog } = step;
    const hasValue = ["type", "fill", "select", "upload"].includes(action);
    const subject =
      action === "keys" ? this.#value(step) : target === undefined ? literalText(String(value)) : this.#target(target);
    return {
      [action]: subject,
      value: hasValue ? this.#value(step) : undefined,
      checked,
      dialog: /** @type {"accept"} */ (dialog?.value),
      answer: dialog?.text ? this.#text(dialog.text) : undefined,
      sends,
    };
  }
}
