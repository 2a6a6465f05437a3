// Makes names that can be typed after `--columns`, or as a flag.
import { snakeCase } from "./common.js";
import { isIdentifier } from "./draft/code.js";

const MAX_NAME_LENGTH = 32;
const ORDINALS = ["second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"];

/** @param {string} wanted */
function plainName(wanted) {
  const isFit = isIdentifier(wanted) && wanted.length <= MAX_NAME_LENGTH;
  const name = isFit ? wanted : [...snakeCase(wanted)].slice(0, MAX_NAME_LENGTH).join("").replace(/_$/, "");
  return name in Object.prototype ? "" : name;
}

/**
 * The first of some names that no earlier column has. If all are taken, it is such as `second_date`.
 * @param {string[]} wanted
 * @param {Set<string>} taken
 */
export function uniqueName(wanted, taken) {
  const names = wanted.map(plainName).filter(Boolean);
  const stem = names[0] ?? "value";
  let name = [stem, ...names, ...ORDINALS.map((ordinal) => `${ordinal}_${stem}`)].find(
    (candidate) => !taken.has(candidate),
  );
  name ??= `${stem}${taken.size + 1}`;
  taken.add(name);
  return name;
}
