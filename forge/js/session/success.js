// Learns what a site does when it takes a write, from the one that was made by hand.
import { answerLines, changeBetween, oneLine, routeOf, soundsGood } from "../../../stdlib/plans/steps/answers.js";
import { literalText } from "../../../stdlib/plans/template.js";
import { pathPattern } from "./intent.js";

/** @import { Success } from "../../../stdlib/steps.js" */
/** @import { Argument } from "../arguments.js" */
/** @import { Done } from "./tidy.js" */

/** A message with fewer letters of its own than this is only an echo of what was entered. */
const MIN_OWN_LETTERS = 2;
const MAX_USUAL_MESSAGES = 5;

/** Puts `*` for what was entered, and for any word with a digit. @type {(text: string, marks: string[]) => string} */
function textPattern(text, marks) {
  const unmarked = marks.reduce((rest, mark) => rest.replaceAll(oneLine(mark), "*"), text);
  return literalText(unmarked.replace(/[\w.:/-]*\d[\w:/-]*/g, "*").replace(/\*( ?\*)+/g, "*"));
}

/**
 * @param {Done} step The last that sent a write.
 * @param {Argument[]} marked
 * @param {string[]} entered All that was typed.
 * @returns {Success}
 */
export function successOf({ before, after, target }, marked, entered) {
  if (!after) return {};
  const change = changeBetween(before, after);
  const marks = marked.map(({ value }) => String(value)).sort((a, b) => b.length - a.length);
  const quoted = entered.filter((text) => text.length > 2 || marks.includes(text)).sort((a, b) => b.length - a.length);
  const hasOwnWords = (/** @type {string} */ text) =>
    (textPattern(text, quoted).match(/\p{L}/gu)?.length ?? 0) >= MIN_OWN_LETTERS;
  const isEcho = (/** @type {string} */ text) => marks.some((mark) => text.includes(oneLine(mark)));
  const { messages } = change;
  const message = [
    ...messages.filter(({ tone }) => tone === "good").map(({ text }) => text),
    ...messages.filter(({ text, tone }) => tone === "plain" && soundsGood(text, entered)).map(({ text }) => text),
    ...change.lines.filter((line) => soundsGood(line, entered) && (answerLines(change).length > 0 || isEcho(line))),
    ...messages
      .filter(({ text, tone }) => tone === "plain" && !change.hasMoved && !isEcho(text))
      .map(({ text }) => text),
  ].find(hasOwnWords);
  const texts = [...change.links.map(({ text }) => text), ...change.lines].filter((text) => text !== message);
  const whole = marked.find(({ value }) => texts.includes(oneLine(value)));
  const part = marked.find(({ value }) => value.length > 3 && texts.some((text) => text.includes(oneLine(value))));
  const despite = messages.filter(({ text, tone }) => text !== message && tone !== "good" && hasOwnWords(text));
  const name = JSON.parse(/\[name=("(?:[^"\\]|\\.)*")\]/.exec(target ?? "")?.[1] ?? '""');
  const signs = {
    message: message && textPattern(message, quoted),
    url: change.hasMoved ? pathPattern(routeOf(after.url), marks) : undefined,
    shows: whole ? `{{${whole.name}}}` : part && `*{{${part.name}}}*`,
  };
  const closes = !Object.values(signs).some(Boolean) && before?.lines.includes(name) && !after.lines.includes(name);
  return {
    ...signs,
    closes: closes || undefined,
    despite: despite.length
      ? despite.slice(0, MAX_USUAL_MESSAGES).map(({ text }) => textPattern(text, quoted))
      : undefined,
  };
}
