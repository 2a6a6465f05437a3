import { LOG, later, logging } from "../support/markup.mjs";

const needs = ["pointer"];
const PORTS = `<label>Port <select id=port><option value=a>b<option value=b>Bodø
  <optgroup label=Far><option value=s>  上海\n harbour<option value=x disabled>Closed</optgroup></select></label>`;

/** Shows the name, the type and the bytes of each file that it is given. */
const picker = (attributes) => `${LOG}<input id=file type=file ${attributes}><script>
  const read = async (it) => [it.name, it.type, [...new Uint8Array(await it.arrayBuffer())].join(" ")];
  file.onchange = () => log.push(Promise.all([...file.files].map(read)));
</script>`;
const TWO = { "a.txt": "a", "潮 b.png": Buffer.from([0, 255, 128]) };
const BOTH = [
  ["a.txt", "text/plain", "97"],
  ["潮 b.png", "image/png", "0 255 128"],
];

export default {
  "select goes by value, else by label, and tells the page": {
    needs,
    page: logging("input change", "e.type + ' ' + port.value") + PORTS,
    act: async (page, { log }) => {
      await page.select("#port", "b");
      await page.select("Port", "上海 harbour");
      return log();
    },
    gives: ["input b", "change b", "input s", "change s"],
  },
  "select waits for an option that comes late": {
    needs,
    page: PORTS + later("port.add(new Option('Seven', 7))"),
    act: (page, { value }) => page.select("#port", 7).then(() => value("#port")),
    gives: "7",
  },
  "a list that takes several is left with just those": {
    needs,
    page: "<select id=port multiple><option selected>A<option>B<option>C</select>",
    act: (page) =>
      page.select("#port", ["B", "C"]).then(() => page.eval("[...port.selectedOptions].map((it) => it.text)")),
    gives: ["B", "C"],
  },
  "an option that is absent or disabled throws, and changes nothing": {
    needs,
    page: "<select id=port><option value=a>Bodø <option disabled>Closed</select>",
    act: async (page, { failure, value }) => [
      await failure(page.select("#port", "Oslo", { timeout: 0 })),
      await failure(page.select("#port", "Closed", { timeout: 0 })),
      await value("#port"),
    ],
    gives: [
      'not_found: cannot select in: <select#port> "Bodø Closed" has no option "Oslo" (it has "Bodø", "Closed")',
      'not_actionable: cannot select in "#port": <select#port> "Bodø Closed" has that option, but it is disabled',
      "a",
    ],
  },
  "upload takes several files in a string with commas, and keeps their names and bytes": {
    needs,
    page: picker("multiple"),
    files: TWO,
    act: (page, { files }) => page.upload("#file", files).then(() => page.eval("Promise.all(log)")),
    gives: [BOTH],
  },
  "upload takes an array, and a hidden input": {
    needs,
    page: picker("multiple hidden"),
    files: TWO,
    act: (page, { files }) => page.upload("#file", files.split(",")).then(() => page.eval("Promise.all(log)")),
    gives: [BOTH],
  },
  "upload finds a hidden input by its label, and a second file replaces the first": {
    needs,
    page: `<label for=file>Attach</label>${picker("hidden")}`,
    files: TWO,
    act: async (page, { files }) => {
      for (const file of files.split(",")) await page.upload("Attach", file);
      return page.eval("Promise.all(log)");
    },
    gives: BOTH.map((it) => [it]),
  },
  "a file whose name holds a comma is one file": {
    needs,
    page: picker(""),
    files: { "a, b.txt": "" },
    act: (page, { files }) => page.upload("#file", files).then(() => page.eval("Promise.all(log)")),
    gives: [[["a, b.txt", "text/plain", ""]]],
  },
  "an uploaded file is sent with its form": {
    needs,
    page: "<form method=post action=/sent enctype=multipart/form-data><input type=file name=f><button>Send</button>",
    routes: { "/sent": ({ body }) => `<title>${/filename="(.*)".*\r\n.*\r\n\r\n(.*)/.exec(body).slice(1)}</title>` },
    files: { "a.txt": "cargo" },
    act: async (page, { files }) => {
      await page.upload("input", files);
      await page.click("Send");
      return page.eval("document.title");
    },
    gives: "a.txt,cargo",
  },
  "a file that the user did not name is denied, and so are those beside it": {
    needs,
    page: picker("multiple"),
    files: { "a.txt": "a" },
    act: async (page, { failure, files, log }) => [
      (await failure(page.upload("#file", [files, files.replace("a.txt", "b.txt")]))).split(":")[0],
      await log(),
    ],
    gives: ["denied", []],
  },
  "an input that takes one file refuses two": {
    needs,
    page: picker(""),
    files: TWO,
    act: (page, { files }) => page.upload("#file", files),
    fails: ["not_actionable", "cannot upload 2 files: <input#file> takes one"],
  },
};
