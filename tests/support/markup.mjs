// Pieces of the pages that tests serve.

/** Gives the page a global `log` for its handlers to add to. */
export const LOG = "<script>var log = []</script>";

/** Logs an expression of `e` for each of these events. */
export const logging = (events, what = "e.type") =>
  `${LOG}<script>for (const type of "${events}".split(" ")) addEventListener(type, (e) => log.push(${what}), true)</script>`;

/** Logs the id of whatever is clicked, within shadow roots too. */
export const CLICKS = logging("click", "e.composedPath().find((it) => it.id)?.id");

export const gap = (pixels) => `<div style="height:${pixels}px"></div>`;

/** The style of a box at a fixed place in the document. */
export const at = (x, y, w, h) =>
  `style="position:absolute;box-sizing:border-box;margin:0;left:${x}px;top:${y}px;width:${w}px;height:${h}px"`;

export const shadow = (html, light = "", mode = "open") =>
  `<div><template shadowrootmode=${mode}>${html}</template>${light}</div>`;

/** Runs a script a moment after the page has opened. */
export const later = (script, milliseconds = 300) =>
  `<script>setTimeout(() => { ${script} }, ${milliseconds})</script>`;

/** A route that answers after a while, as a slow server does. */
export const slowly = (reply, milliseconds) => () => new Promise((resolve) => setTimeout(resolve, milliseconds, reply));
