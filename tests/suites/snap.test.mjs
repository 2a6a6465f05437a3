// A browser that is a snap. The stand-in is a launcher like Ubuntu's, which refuses the folders that snapd would.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { assertMember, serveClub, signIn } from "../support/club.mjs";
import { assertRows, rowsOf, suite, test } from "../support/harness.mjs";
import { CHROME } from "../support/sandbox.mjs";

const CONFINED = `#!/bin/sh
for flag; do
  case $flag in
    --user-data-dir="$HOME"/[!.]*) ;;
    --user-data-dir=*) echo "Failed to create SingletonLock: Permission denied" >&2 && exit 21 ;;
  esac
done
exec ${CHROME} "$@"
`;

function useSnap(box, home) {
  const program = (name, text) => {
    fs.chmodSync(box.write(name, text), 0o755);
    return path.join(box.folder, name);
  };
  const launcher = `#!/bin/sh\nexec ${program("snap/bin/chromium", CONFINED)} "$@"\n`;
  box.moveHome(`user/${home}`);
  const HOME = path.join(box.folder, "../user");
  Object.assign(box.env, { HOME, TAP_CHROME: program("bin/chromium-browser", launcher) });
  return path.join(HOME, "snap/chromium/common/tap");
}

suite("a snap", () => {
  test("keeps a login of a hidden home in its own folder, which a new profile does not inherit", async (box) => {
    const [own, club] = [useSnap(box, ".local/share/tap"), await serveClub(box)];
    await signIn(box, club, "ada");
    await box.tap(["daemon", "stop"]);
    await assertMember(box, club, "ada", ["--runtime", "chrome"]);
    const [name, ...others] = fs.readdirSync(own);
    assert.deepEqual([fs.realpathSync(`${box.home}/profiles/default/snap`), others], [path.join(own, name), []]);
    assert.equal(fs.statSync(path.join(own, name)).mode & 0o777, 0o700);

    await box.tap(["daemon", "stop"]);
    fs.rmSync(`${box.home}/profiles`, { recursive: true });
    rowsOf(await box.page("nav", `${club.url}/api/me`));
    assertRows(await box.page("eval", "[document.body.innerText.includes('no one'), localStorage.length].join()"), [
      { value: "true,0" },
    ]);
  });

  test("uses a home that it can open, and uploads a copy of a file that it cannot", async (box) => {
    const [own, site] = [useSnap(box, "taps"), await box.serve({ "/": "<input type=file>" })];
    rowsOf(await box.page("nav", site.url));
    rowsOf(await box.page("upload", "input", box.write("tides.txt", "low at six")));
    const read =
      "(async ([file]) => ({ name: file.name, text: await file.text() }))(document.querySelector('input').files)";
    assertRows(await box.page("eval", read), [{ name: "tides.txt", text: "low at six" }]);
    const copies = fs.readdirSync(`${box.home}/profiles/default/uploads`, { recursive: true });
    assert.deepEqual([copies.filter((name) => name.endsWith("tides.txt")).length, fs.existsSync(own)], [1, false]);
  });
});
