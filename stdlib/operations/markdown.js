// `markdown`: converts HTML to Markdown in the same way as `tap read`.
import { TapError } from "../error.js";
import { ops } from "../ops.js";
import { baseUrl } from "../page/document.js";
import { evaluate, hasPage } from "./primitives.js";

/**
 * @param {unknown} html
 * @param {{base?: string | URL, main?: boolean}} [options]
 */
export async function markdown(html, { base, main = false } = {}) {
  if (typeof html !== "string") throw new TapError("script", "markdown takes HTML, as a string");
  const url = String(base ?? (hasPage() ? await evaluate(baseUrl) : ""));
  if (base !== undefined && !URL.canParse(url)) throw new TapError("script", "markdown's `base` is not a whole URL");
  return ops.op_markdown(html, { base: url.includes("://") ? url : null, main: Boolean(main) });
}
