// Finds the features that a command needs and tap lacks. They are detected in its source, so that the command is
// refused before its first step.
import { missingImports } from "./link.js";
import { adaptPage } from "./page.js";
import { STEPS } from "./pipeline.js";

/** @import { Command } from "./types.js" */

const METHODS = Object.keys(adaptPage(/** @type {any} */ (null)));
const COMMENT = /^\s*(\/\/|\/?\*).*$/gm;

/**
 * Each pattern, with a function that names the missing feature for a match, or returns false if nothing is missing.
 * @type {[RegExp, (name: string) => string | false][]}
 */
const PATTERNS = [
  [/(?<![\w.$])import\(\s*["']([^."'][^"']*)["']/g, (name) => !/^(https?:|\/)/.test(name) && name],
  [/(?<![\w.$])(Buffer)\.(?:from|alloc|concat|isBuffer|byteLength)/g, () => "Node's Buffer"],
  [/(?<![\w.$])process\.(exit|cwd|argv|stdin|kill)\b/g, (name) => `process.${name}`],
];
/** @type {typeof PATTERNS} */
const PAGE_PATTERNS = [
  [
    /(?<![\w.$/-])page\??\.(\w+)\(/g,
    (name) => !METHODS.includes(name) && !(name in []) && !(name in Object("")) && `page.${name}`,
  ],
  [/\.(screenshot)\(\{[^}]*\bpath\b/g, () => "page.screenshot to a file"],
];

/**
 * Returns the reason that a command cannot run, or undefined if it can.
 * @param {Command} command
 * @param {string[]} sources
 * @param {boolean} usesPage
 */
export function whyUnsupported({ func, pipeline, strategy, domain, navigateBefore }, sources, usesPage) {
  if (!func && !pipeline) return "it has no func or pipeline";
  const text = sources.join("\n").replace(COMMENT, "");
  const patterns = usesPage ? [...PATTERNS, ...PAGE_PATTERNS] : PATTERNS;
  const steps = func ? [] : (pipeline ?? []).flatMap((step) => Object.keys(step ?? {}));
  const opensPage = typeof navigateBefore === "string" || /\.goto\(/.test(text) || steps.includes("navigate");
  const needs = [
    ...missingImports,
    ...patterns.flatMap(([pattern, need]) => [...text.matchAll(pattern)].map(([, name]) => need(name))),
    ...steps.map((step) => !Object.hasOwn(STEPS, step) && `the pipeline step ${step}`),
    usesPage && !opensPage && strategy === "ui" && /^(localhost|127\.0\.0\.1)$/.test(domain ?? "") && "a desktop app",
  ];
  const distinct = [...new Set(needs.filter(Boolean))].sort();
  return distinct.length ? `it needs ${distinct.join(", ")}` : undefined;
}
