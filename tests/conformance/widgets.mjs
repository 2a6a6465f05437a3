// Controls that pages draw themselves, and targets by label or role.
import { LOG } from "../support/markup.mjs";

const needs = ["pointer"];
const dropdown = (list) => `${LOG}<button id=pick role=combobox aria-label=Cloth>Choose</button><p>Linen is on sale</p>
  <script>pick.onclick = () => { document.body.insertAdjacentHTML("beforeend", '${list}');
    document.body.lastChild.onclick = ({ target }) => log.push(target.textContent); }</script>`;
const masked = (mask) => `<input oninput="const digits = value.replace(/\\D/g, ''); value = ${mask}">`;
const ROWS = `${LOG}<table>${["Ada", "Bo"].map((name) => `<tr><td>${name}<td><button onclick="log.push('${name}')">Edit</button>`).join("")}</table>`;

export default {
  "select works a dropdown that a script draws": {
    needs,
    page: dropdown("<ul role=listbox><li role=option>Linen blend<li role=option>Linen</ul>"),
    act: (page, { log }) => page.select("label=Cloth", "Linen").then(log),
    gives: ["Linen"],
  },
  "select finds options with no role by their being new, and lists them when none fits": {
    needs,
    page: dropdown("<div><div>Wool</div><div>Silk</div></div>"),
    act: (page, { failure }) => failure(page.select("#pick", "Linen", { timeout: 100 })),
    gives: 'not_found: cannot select in: <button#pick> "Choose" has no option "Linen" (it has "Wool", "Silk")',
  },
  "click takes the button, and not the heading with its words": {
    needs,
    page: `${LOG}<h1>Place order</h1><h2>Place order</h2><button onclick="log.push('button')">Place order</button>`,
    act: (page, { log }) => page.click("Place order").then(log),
    gives: ["button"],
  },
  "a role and name must fit one control, and `near` says which": {
    needs,
    page: ROWS,
    act: async (page, { log, failure }) => [
      await failure(page.click('role=button[name="Edit"]', { timeout: 0 })),
      await page.click('role=button[name="Edit"][near="Bo"]').then(log),
    ],
    gives: [
      'not_actionable: cannot click "role=button[name=\\"Edit\\"]": <button> "Edit" is one of 2 that match',
      ["Bo"],
    ],
  },
  "scroll moves the pane that fills the window": {
    needs,
    page: '<div id=pane style="height: 100vh; overflow: auto"><p style="height: 5000px">Long</div>',
    act: (page) => page.scroll("down", 300).then(() => page.eval("Math.round(pane.scrollTop)")),
    gives: 300,
  },
  "upload gives a file to the chooser that a button opens": {
    needs,
    files: { "note.txt": "low tide" },
    page: `<button id=add>Attach</button><p id=got></p><script>add.onclick = () => {
      const input = Object.assign(document.createElement("input"), { type: "file" });
      input.onchange = async () => { got.textContent = "Has " + await input.files[0].text(); };
      input.click(); }</script>`,
    act: (page, { files, shown }) => page.upload("Attach", files).then(() => shown("Has ")),
    gives: "Has low tide",
  },
  "type deals a code out to its boxes": {
    needs,
    page: `<div>${"<input maxlength=1 size=1>".repeat(4)}</div>`,
    act: (page) =>
      page
        .type("input", "72-09")
        .then(() => page.eval(() => [...document.querySelectorAll("input")].map((it) => it.value))),
    gives: ["7", "2", "0", "9"],
  },
  "a mask may format what is typed": {
    needs,
    page: masked("digits.length < 10 ? digits : digits.replace(/(...)(...)(.*)/, '($1) $2-$3')"),
    act: (page, { value }) => page.type("input", "5551234567").then(() => value()),
    gives: "(555) 123-4567",
  },
  "a mask may not make another amount of it": {
    needs,
    page: masked("(digits / 100).toFixed(2)"),
    act: (page) => page.type("input", "75"),
    fails: ["not_actionable", "cannot type into <input>: it made another amount of the text"],
  },
  "a completion may not add letters": {
    needs,
    page: `<input oninput="if (value === 'York') value = 'Yorkshire'">`,
    act: (page) => page.type("input", "York"),
    fails: ["not_actionable", "cannot type into <input>: it added to the text"],
  },
  "state shows styled toggles, and what is chosen or pressed": {
    needs,
    page: `<style>input { display: none }</style><label><input type=checkbox checked>Wrap</label>
      <button aria-pressed=true>Bold</button>`,
    act: (page) =>
      page.state().then(({ text }) => [/@\d+[^\]]*Wrap[^\]]*checked/.test(text), /Bold[^\]]*pressed/.test(text)]),
    gives: [true, true],
  },
};
