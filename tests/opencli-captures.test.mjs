// OpenCLI's adapters on saved replies of the real sites, under both programs. See captures.test.mjs.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { FED } from "./support/fed-commands.mjs";
import { suite, test } from "./support/harness.mjs";
import { MANIFEST, OPENCLI } from "./support/opencli.mjs";

const { TAP_CAPTURES } = process.env;
assert(TAP_CAPTURES, "set TAP_CAPTURES to the folder of saved replies");
const MOCK = ["--captures", TAP_CAPTURES];
const MOCK_WEB = fileURLToPath(new URL("tools/mock-web.mjs", import.meta.url));

suite("OpenCLI's commands", () => {
  for (const line of FED) {
    test(`${line} prints the same JSON`, async (box) => {
      const [site, name, ...words] = line.split(" ");
      const { modulePath } = MANIFEST.find((it) => it.site === site && it.name === name);
      const command = [process.execPath, path.join(OPENCLI, "dist/src/main.js"), site, name, ...words, "-f", "json"];
      const env = { HOME: box.folder, CI: "1" };
      const runTheirs = () => box.start([process.execPath, MOCK_WEB, ...MOCK, "--", ...command], { env }).done;
      let theirs = await runTheirs();
      const file = path.join(OPENCLI, "clis", modulePath);
      const ours = await box.tapOnMockWeb(["run", file, ...words, "-f", "json"], { mock: MOCK });
      // Now and then OpenCLI leaves an item out, and still exits with 0.
      if (!isDeepStrictEqual(JSON.parse(ours.stdout), JSON.parse(theirs.stdout))) theirs = await runTheirs();
      assert.deepEqual([theirs.status, ours.status], [0, 0], theirs.stderr + ours.stderr);
      assert(JSON.parse(theirs.stdout).length > 0);
      assert.deepEqual(JSON.parse(ours.stdout), JSON.parse(theirs.stdout));
    });
  }
});

suite("OpenCLI's browser commands", () => {
  const saved = (file) => JSON.parse(fs.readFileSync(path.join(TAP_CAPTURES, file)));
  const posts = (file) => saved(file).data.children.map((it) => it.data.title);
  for (const [line, titles] of Object.entries({
    "reddit/hot.js --subreddit programming": posts("reddit/programming.json"),
    "reddit/search.js rust": posts("reddit/search.json"),
    "zhihu/hot.js": saved("zhihu/hot-2021-01.json").data.map((it) => it.target.title),
  })) {
    test(`${line} gives the saved reply's titles`, async (box) => {
      const [[file, ...words], home] = [line.split(" "), box.write("home.html", "<p>Home")];
      const routes = ["reddit.com/", "www.reddit.com/", "www.zhihu.com/"].map((it) => `${it}=${home}`);
      routes.push(`reddit.com/search.json=${TAP_CAPTURES}/reddit/search.json`);
      const mock = [...MOCK, ...routes.flatMap((it) => ["--route", it])];
      const { stdout, stderr } = await box.tapOnMockWeb(
        ["run", path.join(OPENCLI, "clis", file), ...words, "--limit", "3"],
        { mock },
      );
      assert(stdout, stderr);
      assert.deepEqual(
        JSON.parse(stdout)
          .slice(0, 3)
          .map((it) => it.title),
        titles.slice(0, 3),
      );
    });
  }
});
