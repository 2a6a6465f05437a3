import { LOG, later } from "../support/markup.mjs";

const needs = ["pointer"];
const ASKING = `${LOG}<button onclick="log.push(confirm('Sure?'))">Confirm</button>
  <button onclick="log.push(prompt('Name?', 'usual'))">Prompt</button>
  <button onclick="alert('Done'); log.push('seen')">Alert</button>`;
const IN_FRAME = `<button onclick="textContent = 'Answer ' + confirm('Sure?')">Confirm</button>`;
const dismissed = (...dialogs) => dialogs.map((it) => `dismissed the page's ${it}`);

/** Gives each kind of dialog each answer. */
const ANSWERS = [
  ["Confirm", [], true],
  ["Confirm", [false], false],
  ["Prompt", [true, "潮 Ada"], "潮 Ada"],
  ["Prompt", [true, ""], ""],
  ["Prompt", [], "usual"],
  ["Prompt", [false, "Ada"], null],
  ["Alert", [], "seen"],
];
const answering = (steps) => ({
  needs,
  page: ASKING,
  act: `async (page, { log }) => {
    for (const [button, answer] of ${JSON.stringify(ANSWERS)}) { ${steps} }
    return log();
  }`,
  gives: ANSWERS.map((it) => it[2]),
});

export default {
  "dialog answers the next one, of any kind": answering("await page.dialog(...answer); await page.click(button);"),
  "a click returns as a dialog opens, and dialog answers it": {
    ...answering("await page.click(button); await page.dialog(...answer);"),
    override: true,
  },
  "dialog answers one that eval opens": {
    page: "<p>",
    act: (page) => page.dialog(true, "Ada").then(() => page.eval(() => prompt("Name?"))),
    gives: "Ada",
  },
  "a later answer replaces one that was not used": {
    page: "<p>",
    act: async (page) => {
      await page.dialog(true);
      await page.dialog(false);
      return page.eval(() => confirm("Sure?"));
    },
    gives: false,
  },
  "an answer is used once, and the next dialog is dismissed and logged": {
    needs,
    page: ASKING,
    act: async (page, { log }) => {
      await page.dialog(true);
      await page.dialog(true);
      await page.click("Confirm");
      await page.click("Confirm");
      return log();
    },
    gives: [true, false],
    warns: dismissed('confirm("Sure?")'),
  },
  "an answer waits across a navigation for its dialog": {
    override: true,
    needs: ["scripts"],
    page: "<p>",
    routes: { "/next": ASKING },
    act: async (page, { log }) => {
      await page.dialog(true);
      await page.nav("/next");
      await page.click("Confirm");
      return log();
    },
    gives: [true],
  },
  "any other operation dismisses an open dialog": {
    needs: ["pointer", "keyboard", "screenshot"],
    page: ASKING,
    act: async (page, { log }) => {
      const operations = { screenshot: [], cookies: [], storage: [], find: ["a"], pressKey: ["a"], hover: ["Alert"] };
      for (const [name, args] of Object.entries({ ...operations, waitForNetwork: [100, 0] })) {
        await page.click("Confirm");
        await page[name](...args);
      }
      return log();
    },
    gives: Array(7).fill(false),
    warns: dismissed(...Array(7).fill('confirm("Sure?")')),
  },
  "nav dismisses the old page's dialog, and those of the new one as it loads": {
    needs,
    page: ASKING,
    routes: { "/next": "<script>alert('Hello'); document.title = [confirm('Stay?'), prompt('Who?')]</script>" },
    act: async (page) => {
      await page.click("Prompt");
      await page.nav("/next");
      return page.eval("document.title");
    },
    gives: "false,",
    warns: dismissed('prompt("Name?")', 'alert("Hello")', 'confirm("Stay?")', 'prompt("Who?")'),
  },
  "a dialog that a timer opens does not hang a wait": {
    needs: ["scripts"],
    page: later("alert('Late'); document.body.innerHTML = '<h1>After</h1>'"),
    act: (_page, { shown }) => shown("After"),
    gives: "After",
    warns: dismissed('alert("Late")'),
  },
  "two dialogs in a row are each answered": {
    needs,
    override: true,
    page: `${LOG}<button onclick="log.push(confirm('One?'), prompt('Two?'))">Go</button>`,
    act: async (page, { log }) => {
      await page.click("Go");
      await page.dialog(true);
      await page.dialog(true, "Ada");
      return log();
    },
    gives: [true, "Ada"],
  },
  "a dialog as the button goes down does not hang the click, or repeat it": {
    needs,
    page: `${LOG}<button onmousedown="log.push(confirm('Sure?'))">Go</button>`,
    act: (page, { log }) => page.click("Go").then(log),
    gives: [false],
    warns: dismissed('confirm("Sure?")'),
  },
  "select and upload return as a dialog opens": {
    needs,
    override: true,
    page: `${LOG}<form onchange="log.push(confirm('Sure?'))"><select><option>A<option>B</select><input type=file></form>`,
    files: { "a.txt": "a" },
    act: async (page, { files, log }) => {
      await page.select("select", "B");
      await page.dialog(true);
      await page.upload("input", files);
      await page.dialog(true);
      return log();
    },
    gives: [true, true],
  },
  "type returns as a dialog opens at its last key": {
    needs: ["keyboard"],
    override: true,
    page: `${LOG}<input oninput="value === 'ab' && log.push(confirm('Sure?'))">`,
    act: async (page, { log, value }) => {
      await page.type("input", "ab");
      await page.dialog(true);
      return [await log(), await value()];
    },
    gives: [[true], "ab"],
  },
  "typing goes on past a dialog that was answered beforehand": {
    needs: ["keyboard"],
    page: `<input oninput="value === 'a' && alert('Careful')">`,
    act: async (page, { value }) => {
      await page.dialog();
      await page.type("input", "abc");
      return value();
    },
    gives: "abc",
  },
  "typing that a dialog cuts short does not pass for whole": {
    needs: ["keyboard"],
    page: `<input oninput="value === 'a' && alert('Careful')">`,
    act: async (page, { failure, value }) => {
      const outcome = await failure(page.type("input", "abc"));
      return (await value()) === "abc" || outcome.startsWith("not_actionable: ");
    },
    gives: true,
    warns: dismissed('alert("Careful")'),
  },
  "dialog answers the next one in a cross-site frame": {
    override: true,
    needs,
    page: "<iframe src={other}></iframe>",
    other: { "/": IN_FRAME },
    act: async (page, { loaded, shown }) => {
      await loaded();
      await page.dialog(true);
      await page.click("Confirm");
      return shown("Answer");
    },
    gives: "Answer true",
  },
  "dialog answers one that is open in a cross-site frame": {
    needs,
    override: true,
    page: "<iframe src={other}></iframe>",
    other: { "/": IN_FRAME },
    act: async (page, { loaded, shown }) => {
      await loaded();
      await page.click("Confirm");
      await page.dialog(true);
      return shown("Answer");
    },
    gives: "Answer true",
  },
  "a page that asks before it is left is left, by a link and by nav": {
    needs,
    page: "<script>onbeforeunload = (e) => e.preventDefault()</script><p>Edit</p><a href=/?next>Leave</a>",
    act: async (page) => {
      await page.click("Leave");
      const search = await page.eval("location.search");
      await page.click("Edit");
      return [search, await page.nav("/?last")];
    },
    gives: ["?next", { url: "{base}/?last", status: 200 }],
  },
  "a dialog in a window that the page opens does not hang the page": {
    needs,
    page: `<button onclick="window.open('/popup')">Open</button>`,
    routes: { "/popup": "<script>opener.document.title = 'Answer ' + confirm('Sure?')</script>" },
    act: (page) => page.click("Open").then(() => page.wait(() => document.title)),
    gives: "Answer false",
    warns: [/^the page opened http:\S+\/popup in another tab; this one stays where it is/],
  },
  "a dialog that a new window opens at once does not hang the page": {
    needs,
    page: `<button onclick="window.open().confirm('Sure?'); document.title = 'Free'">Open</button>`,
    act: (page) => page.click("Open").then(() => page.wait(() => document.title, 60_000)),
    gives: "Free",
    warns: [/^the page opened about:blank in another tab; this one stays where it is/],
  },
};
