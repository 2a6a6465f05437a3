/// <reference lib="dom" />
// For each row of a made-up page, the lookups that must not walk the whole document.

/** @type {import("../stdlib/tap.js").Tap} */
export default {
  description: "Made-up rows, each looked up in the whole document",
  intent: "read",
  needs: [],
  hosts: [],
  args: { count: { type: "int", required: true, description: "How many rows" } },
  run(_page, { count }) {
    const row = (/** @type {unknown} */ _, /** @type {number} */ n) =>
      `<tr id=r${n} data-n=${n}><td><label for=f${n}>Row ${n}</label><td><input id=f${n}><td><a href=/p/${n}>Open</a>`;
    const markup = `<title>Shop</title><table>${Array.from({ length: count }, row).join("")}</table><p class=last>End`;
    const page = new DOMParser().parseFromString(markup, "text/html");
    const table = /** @type {HTMLTableElement} */ (page.querySelector("table"));
    const isFound = (/** @type {HTMLTableRowElement} */ tr, /** @type {number} */ n) =>
      [
        page.getElementById(`r${n}`) === tr,
        page.querySelector(`#r${n} a`) === tr.querySelector("a"),
        table.querySelector(`[data-n="${n}"]`) === tr,
        page.body.querySelector(`label[for=f${n}]`)?.textContent === `Row ${n}`,
        page.title === "Shop",
        page.querySelector(".last")?.textContent === "End",
        tr.parentElement?.childElementCount === count,
        tr.parentElement?.children[n] === tr,
        table.rows[n] === tr,
        tr.rowIndex === n,
      ].every(Boolean);
    return { found: [...page.querySelectorAll("tr")].filter(isFound).length };
  },
};
