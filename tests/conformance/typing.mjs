import { LOG, later, logging } from "../support/markup.mjs";

const needs = ["keyboard"];
const UNICODE = "Zoë é 潮汐 한글 مرحبا 🌊 👩‍👩‍👧 🇳🇴";

/** A case in which `type`, and then `fill` on a fresh page, each leave `gives` for an expression to read. */
const entering = (page, text, gives = text, { target = "#field", read = "field.value" } = {}) => ({
  needs,
  page,
  act: `async (page, { base }) => {
    const [target, text, read] = ${JSON.stringify([target, text, read])};
    await page.type(target, text);
    const typed = await page.eval(read);
    await page.nav(base);
    await page.fill(target, text);
    return { typed, filled: await page.eval(read) };
  }`,
  gives: { typed: gives, filled: gives },
});

/** A case in which a password cannot be typed, and is not shown. */
const refused = (page, message, text = "hunter22") => ({
  needs,
  page,
  act: `(page) => page.type("#field", ${JSON.stringify(text)}, { timeout: 100 })`,
  fails: ["not_actionable", message],
  hides: "hunter",
});

/** Keeps its own state, and believes only input events that bring a value which it did not set, as React does. */
const controlled = (attributes, change = "value") => `<input id=field ${attributes}><script>
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  var state = field.value, known = state;
  Object.defineProperty(field, "value", { get, set(value) { set.call(this, known = value) } });
  field.oninput = () => {
    const { value } = field;
    if (value !== known) state = known = ${change};
    if (value !== state) field.value = state;
  };
</script>`;

/** Takes its keys through a textarea that it keeps empty, and has a selection of its own. */
const CODE_EDITOR = `<div class=CodeMirror id=editor style="height:99px" onmousedown="field.focus(); return false">
  <div style="overflow:hidden;position:relative;width:3px;height:0"><textarea id=field></textarea></div>
  <pre id=view>old text</pre></div><script>
  let all = false;
  editor.CodeMirror = { getValue: () => view.textContent };
  field.onkeydown = (e) => { if (e.key === "a" && (e.ctrlKey || e.metaKey)) return !(all = true) };
  field.oninput = () => { view.textContent = (all ? "" : view.textContent) + field.value; field.value = ""; all = false };
</script>`;

const VALUES = {
  ...{ text: ["old", UNICODE], password: ["old", "p@ss W0rd!"], search: ["old", "  two  gaps "] },
  ...{ email: ["old@a.test", "ada+x@b.test"], url: ["http://a.test", "https://b.test/?a=1&b#c"], tel: ["1", "+47 55"] },
  ...{ number: ["7", "-12.50"], range: ["7", "30"], color: ["#000000", "#336699"], time: ["01:00", "17:05"] },
  ...{ date: ["2020-01-01", "2026-02-01"], month: ["2020-01", "2026-02"], week: ["2020-W01", "2026-W05"] },
  "datetime-local": ["2020-01-01T00:00", "2026-02-01T17:05"],
};

export default {
  ...Object.fromEntries(
    Object.entries(VALUES).map(([type, [old, text]]) => [
      `a controlled ${type} input has its content replaced`,
      entering(controlled(`type=${type} value=${old}`), text, text, { read: "state" }),
    ]),
  ),
  "a textarea takes lines, tabs and any script": entering(
    "<textarea id=field>old\ntext</textarea><input>",
    `one\r\n\n\ttwo\n${UNICODE}\n`,
    `one\n\n\ttwo\n${UNICODE}\n`,
  ),
  "no text clears a field": entering(controlled("value=old"), "", "", { read: "state" }),
  "a number is typed as its digits": entering("<input id=field>", 0, "0"),
  "a field is found by its label": entering("<label>Ship's name <input id=field></label>", "Ada", "Ada", {
    target: "Ship's name",
  }),
  "a label wins over a heading that says the same": entering(
    "<h1>Name</h1><label for=field>Name *</label><input id=field>",
    "Ada",
    "Ada",
    { target: "Name" },
  ),
  "a mask may add to the text": entering(
    controlled("value=999-999", "value.replace(/\\D/g, '').replace(/(\\d{3})(?=\\d)/g, '$1-')"),
    "5550123",
    "555-012-3",
  ),
  "a mask may change the letters' case": entering(controlled("", "value.toUpperCase()"), "ab12", "AB12"),
  "typing waits until a field is no longer read-only": entering(
    `<input id=field readonly>${later("field.readOnly = false")}`,
    "Ada",
  ),
  "a field that is swapped for another as it takes the focus gets the text": entering(
    `<div id=app><input id=field value=old onfocus="app.innerHTML = '<input id=field value=old>'; field.focus()"></div>`,
    "Ada",
  ),
  "an editable element has its content replaced, with lines and any script": entering(
    "<div id=field contenteditable><p>old <b>bold</b></p><p>text</p></div>",
    `one\n${UNICODE}`,
    `one\n${UNICODE}`,
    { read: "field.innerText" },
  ),
  "no text clears an editable element": entering("<div id=field contenteditable><p>old</p><p>text</p></div>", "", "", {
    read: "field.textContent",
  }),
  "a new line does not send a chat's message": entering(
    `${LOG}<div id=field contenteditable onkeydown="event.key == 'Enter' && !event.shiftKey && log.push('sent')"></div>`,
    "one\ntwo",
    ["one\ntwo", []],
    { read: "[field.innerText, log]" },
  ),
  "a code editor takes text through its hidden textarea": entering(CODE_EDITOR, "if (a) {\n  潮 🌊\n}", undefined, {
    read: "view.textContent",
  }),
  "a code editor can be named itself": entering(CODE_EDITOR, "new", "new", {
    target: ".CodeMirror",
    read: "view.textContent",
  }),
  "type sends keys, and fill sends none": {
    needs,
    page: `${logging("keydown input keyup")}<input id=a><input id=b>`,
    act: async (page, { log }) => {
      await page.type("#a", "ab");
      await page.fill("#b", "cd");
      return (await log()).join(" ");
    },
    gives: "keydown input keyup keydown input keyup input",
  },
  "text beyond maxlength is not_actionable": refused(
    "<input id=field type=password maxlength=6>",
    "cannot type into <input#field>: it did not keep all 8 characters",
  ),
  "characters that a field drops are not_actionable": refused(
    "<input id=field type=number>",
    "cannot type into <input#field>: it did not keep all 8 characters",
  ),
  "an editable element that cuts the text does not have it quoted": refused(
    '<div id=field contenteditable onbeforeinput="return textContent.length < 7"></div>',
    "cannot type into <div#field>: it did not keep all 8 characters",
  ),
  "a field that refuses every change is not_actionable": refused(
    controlled("value=old", "state"),
    "cannot type into <input#field>: it did not keep all 8 characters",
  ),
  "a field that keeps a longer text, which holds the new one, is not_actionable": {
    needs,
    page: controlled("value=100", "state"),
    act: (page) => page.type("#field", "10"),
    fails: ["not_actionable", "cannot type into <input#field>: it kept its old text"],
  },
  "a field that cannot be cleared is not_actionable": {
    needs,
    page: controlled("value=old", "state"),
    act: (page) => page.fill("#field", ""),
    fails: ["not_actionable", "cannot type into <input#field>: it kept its old text"],
  },
  "a read-only field is not_actionable": refused(
    "<input id=field readonly>",
    'cannot type into "#field": <input#field> is read-only',
  ),
  "what is no field is not_actionable": refused(
    "<p id=field>Name</p>",
    'cannot type into "#field": <p#field> "Name" is not a text field',
  ),
  "a checkbox takes no text": refused(
    "<input id=field type=checkbox>",
    "cannot type into <input#field>: it takes no text",
  ),
  "a date that is none is not_actionable": refused(
    "<input id=field type=date>",
    "cannot type into <input#field>: the value is not valid there",
  ),
  "a new line in a field of one line does not send the form": {
    ...refused(
      "<form action=/sent><input id=field></form>",
      "cannot type into <input#field>: it holds one line, and the text has more",
      "hunter22\n",
    ),
    asked: { base: ["GET /"] },
  },
};
