// Separates semantic class names from utility and generated ones, which the next build or restyling will change.

const UTILITY = new RegExp(
  `^-?(${[
    "[mp][trblxyse]?-(\\d.*|auto|px|n\\d|(sm|md|lg|xl)-.*)",
    "(min-|max-)?[wh]-.*",
    "(d|text|bg|border|rounded|shadow|font|fw|fs|lh|leading|tracking|color|fg|opacity|z|gap|space|divide|ring|fill)-.*",
    "(flex|grid|col|cols|row|order|items|justify|align|self|place|float|pull|position|overflow|object|aspect|inline)-.*",
    "(whitespace|break|line-clamp|cursor|transition|duration|ease|basis|grow|shrink|inset|size|v-align|width|tw|u|is|has)-.*",
    "(top|left|right|bottom)-\\d.*|(sm|md|lg|xl|xs|small|medium|large)-\\d+|[fh]\\d|span\\d+|list-(none|unstyled|inline|disc)",
    "flex|grid|block|inline|hidden|relative|absolute|fixed|sticky|static|border|rounded|shadow|truncate|underline|italic",
    "uppercase|lowercase|capitalize|bold|small|muted|container|row|col|clearfix|clear|group|peer|grow|shrink|transition",
    "left|right|center|nowrap|no-wrap|sr-only|antialiased|tabular-nums|line-through|no-underline|prose|img-fluid|ng-.*",
  ].join("|")})$`,
);
const STATE =
  /^(odd|even|alt|first|last|active|selected|current|open|featured|highlight(ed)?|new|sticky|pinned|visited|(un)?read|lazy(load(ed)?)?|loaded)$|^(is|has)-|--/;

/**
 * Whether a class marks a state, such as `active`, which only some items of a list have.
 * @param {string} name
 */
export const isState = (name) => STATE.test(name);

/** @param {string} word */
const isHash = (word) =>
  /\d[a-z]|\d{3}|[a-z]\d.*\d/i.test(word) ||
  /[A-Z]{2}[a-z]|[a-z][A-Z]{2}|[A-Z].?[A-Z]|^[a-z]{1,2}[A-Z]|[A-Z]$/.test(word) ||
  /^[^aeiouy]{5,}$/i.test(word);

/**
 * The part of a CSS module's class that its author wrote: `Card_title__` of `Card_title__a1B2c`.
 * @param {string} name
 */
export function stemOf(name) {
  const [, stem, hash] = /^([A-Za-z][\w-]*?[a-z](?:__+|--))([\w-]{5,8})$/.exec(name) ?? [];
  const isModule = stem && (isHash(hash) || /\d/.test(hash) || /^[A-Z][A-Za-z]*_[a-z][A-Za-z]*__$/.test(stem));
  return isModule ? stem : /^(_[A-Za-z]{3,}_)[a-z\d]{5}_\d+$/.exec(name)?.[1];
}

/** @param {string} name */
export const isGenerated = (name) =>
  /^(css|sc|jsx|svelte|astro|emotion|jss)-|^_/.test(name) ||
  name.split(/[-_]+/).some(isHash) ||
  stemOf(name) !== undefined;

/**
 * Whether a name is short and needs no escaping in a selector.
 * @param {string} name
 */
export const isPlain = (name) => /^[A-Za-z_][\w-]{0,39}$/.test(name);

/** @type {Map<string, boolean>} */
const meaningfulCache = new Map();

/**
 * Whether a class says what an element is, rather than how it looks or what state it is in.
 * @param {string} name
 */
export function isMeaningful(name) {
  if (!meaningfulCache.has(name)) {
    meaningfulCache.set(
      name,
      isPlain(name) && !UTILITY.test(name) && !isState(name) && !isGenerated(name) && !/-\d+$/.test(name),
    );
  }
  return Boolean(meaningfulCache.get(name));
}

export const TEST_ATTRIBUTES = [
  "itemprop",
  "data-testid",
  "data-test",
  "data-test-id",
  "data-qa",
  "data-cy",
  "data-field",
];

/**
 * The names that the page's author gave a node: test ids, semantic classes and the stems of CSS module classes.
 * @param {import("../types.js").Node} node
 */
export function namesOf({ attrs, classes }) {
  const testIds = TEST_ATTRIBUTES.map((attribute) => attrs[attribute]).filter((value) => value && !/\d/.test(value));
  return [...testIds, ...classes.flatMap((name) => (isMeaningful(name) ? name : (stemOf(name) ?? [])))];
}
