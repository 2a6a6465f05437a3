import assert from "node:assert/strict";
import { assertError, assertOutput, assertRows, lines, rowsOf, suite, test } from "../support/harness.mjs";

const HACKER_NEWS = ["ask", "best", "item", "jobs", "newest", "search", "show", "top"];
const run = () => ({ from: "user" });

suite("finding a tap", () => {
  test("a tap runs by site and name, by site/name, or by its file", async (box) => {
    const file = box.install("36kr/hot_list-2", { run });
    const ways = [["36kr", "hot_list-2"], ["36kr/hot_list-2"], ["run", "36kr/hot_list-2"], ["run", file], [file]];
    for (const words of ways) assertRows(await box.tap(words), [{ from: "user" }]);
  });

  test("the user's tap wins over ours, which its source still names", async (box) => {
    box.install("hackernews/ask", { run });
    assertRows(await box.tap(["hn", "ask"]), [{ from: "user" }]);
    const ours = await box.tapOnMockWeb(["run", "builtin:hackernews/ask", "--columns", "author"]);
    assertRows(ours, [{ author: "grace" }]);
  });

  test("without TAP_HOME, the taps in ~/.tap/taps are read", async (box) => {
    box.write(".tap/taps/harbour/ships.tap.js", `export default { intent: "read", run: ${run} };`);
    const result = await box.tap(["harbour", "ships"], { env: { TAP_HOME: undefined, HOME: box.folder } });
    assertRows(result, [{ from: "user" }]);
  });

  for (const [typed, message, hint] of [
    ["github trendign", "there is no tap named `github trendign`", "Did you mean `tap github trending`?"],
    ["githbu trending", "there is no tap named `githbu trending`", "Did you mean `tap github trending`?"],
    ["hn new", "there is no tap named `hn new`", "Did you mean `tap hackernews newest`?"],
    ["github zzz", "there is no tap named `github zzz`", "`tap github` shows that site's taps."],
    ["githbu", "there is no site named `githbu`", "Did you mean `tap github`?"],
    ["lsit", "there is no site named `lsit`", "Did you mean `tap list`?"],
    ["list --colums name", "unexpected argument '--colums' found", "Did you mean `--columns`?"],
    ["run gone.tap.js", /^cannot open gone.tap.js: No such file/, "Check the file's path."],
    ["run user:hn/top", "the source `user` has no tap `hn/top`", "`tap list` shows every tap, with its source."],
  ]) {
    test(`tap ${typed} is a usage error that points the way`, async (box) => {
      assertError(await box.tap(typed.split(" ")), "usage", message, { hint });
    });
  }
});

suite("listing", () => {
  const ids = (rows) => rows.map(({ site, name }) => `${site}/${name}`);

  test("list gives our taps by site and name", async (box) => {
    const rows = rowsOf(await box.tap(["list"])).filter(({ site }) => ["github", "hackernews"].includes(site));
    assert.deepEqual(ids(rows), [
      ...["issues", "search-issues", "search-repos", "trending"].map((name) => `github/${name}`),
      ...HACKER_NEWS.map((name) => `hackernews/${name}`),
    ]);
  });

  test("list keeps the taps that mention every word, shadowed ones too", async (box) => {
    box.install("github/trending", { description: "My own", run });
    const expected = lines(
      "site,name,source,intent,description",
      "github,trending,user,read,My own",
      "github,trending,builtin,read,Trending repositories on GitHub",
    );
    assertOutput(await box.tap(["list", "GitHub", "trend", "-f", "csv"]), expected);
    assertRows(await box.tap(["list", "github", "submarine"]), []);
  });

  test("a site's name or its alias lists its taps", async (box) => {
    assertRows(
      await box.tap(["hackernews", "--columns", "name"]),
      HACKER_NEWS.map((name) => ({ name })),
    );
    assertRows(await box.tap(["hn", "--columns", "name", "--limit", "1"]), [{ name: "ask" }]);
  });

  test("a tap that declares no intent reads if it is extract or transform, and else writes", async (box) => {
    for (const entry of ["extract", "run", "tap", "transform"]) {
      box.install(`harbour/${entry}`, { intent: undefined, [entry]: () => [] });
    }
    box.install("harbour/access", { intent: undefined, access: "read", run });
    const expected = lines("name,intent", "access,read", "extract,read", "run,write", "tap,write", "transform,read");
    assertOutput(await box.tap(["harbour", "--columns", "name,intent", "-f", "csv"]), expected);
  });

  test("a tap that does not load is a warning, and hides no other", async (box) => {
    box.install("harbour/broken", "export default 4;");
    box.install("harbour/sound", { run });
    const warning = "harbour/broken does not load: the file's default export is not an object";
    assertRows(await box.tap(["harbour", "--columns", "name"]), [{ name: "sound" }], [warning]);
  });
});

suite("help", () => {
  test("--version names the engine", async (box) => {
    const { status, stdout } = await box.tap(["--version"]);
    assert.equal(status, 0);
    assert.match(stdout, /^tap \d+\.\d+\.\d+ \((V8|QuickJS)[^)]*\)\n$/);
  });

  test("with no words, tap prints its help", async (box) => {
    const help = await box.tap(["--help"]);
    assert.equal(help.stdout.split("\n")[2], "Usage: tap <SITE> <NAME> [--ARG VALUE]...");
    assertOutput(await box.tap([]), help.stdout);
  });

  test("a tap's help comes from its manifest, and does not run it", async (box) => {
    box.install("harbour/ships", {
      description: "Ships in port",
      args: {
        port: { required: true, positional: true, description: "Where" },
        tons: { type: "int", default: 5 },
        tide: { choices: ["high", "low"] },
        all: { type: "boolean", description: "Wrecks too" },
      },
      columns: ["name", "tons"],
      examples: [{ port: "Le Havre", tons: 9 }],
      run: () => console.log("ran"),
    });
    const result = await box.tap(["harbour", "ships", "--help"]);
    const expected = lines(
      "Ships in port",
      "",
      "Usage: tap harbour ships <PORT> [FLAGS]",
      "",
      "Arguments:",
      "      --port <STRING>  Where [required]",
      "      --tons <INT>     [default: 5]",
      "      --tide <STRING>  [one of high, low]",
      "      --all            Wrecks too",
      "",
      "Shared flags: ...",
      "",
      "Intent: read",
      "Columns: name, tons",
      "",
      "Examples:",
      "  tap harbour ships --port 'Le Havre' --tons 9",
    );
    assertOutput({ ...result, stdout: result.stdout.replace(/(Shared flags:)(\n.+)+/, "$1 ...") }, expected);
  });

  test("-v names the runtime and each request on standard error, without its query", async (box) => {
    const site = await box.serve({ "/ships": { json: [] } });
    box.install("harbour/ships", { run: (page, { base }) => page.fetch(`${base}/ships?key=hunter2`) });
    const result = await box.tap(["harbour", "ships", "--base", site.url, "--runtime", "http", "-v"]);
    assertOutput(
      result,
      "[]\n",
      lines("tap: harbour/ships runs on http: --runtime says so", `tap: GET ${site.url}/ships 200`),
    );
  });
});
