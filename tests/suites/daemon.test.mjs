import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { account, assertMember, memberOf, serveClub, signIn, turnedAway } from "../support/club.mjs";
import { assertError, assertRows, BIN, gate, rowsOf, suite, test, until } from "../support/harness.mjs";
import { isAlive, listeningPorts, signal } from "../support/processes.mjs";

const STOPPED = { running: false, pid: null, version: null, browsers: [] };
const DONE = { json: { done: true } };

const HEADING = { url: ({ url }) => url, extract: () => ({ heading: document.querySelector("h1").textContent }) };

/** Stays in its page until `/held` answers. */
const HELD = {
  async run(page, { base }) {
    await page.nav(`${base}/account`);
    return page.eval(async () => (await fetch("/held")).json());
  },
};

const heading = (box, url, flags = [], options = {}) =>
  box.tap(["--runtime", "chrome", "run", box.writeTap(HEADING), "--url", url, ...flags], options);

const startHeld = (box, club, flags = []) => box.start([BIN, "run", box.writeTap(HELD), "--base", club.url, ...flags]);

async function pids(box) {
  const { pid, browsers } = await box.daemon();
  return { daemon: pid, chrome: browsers[0].pid };
}

const chromeProcesses = (box) => box.processes().filter((it) => !it.command.startsWith(BIN));

const allEnd = (processes) => until("they have all ended", () => !processes.some((it) => isAlive(it.pid)));

/** A member of a club whose route `/held` is a gate. */
async function member(box, count = 1) {
  const held = gate(count);
  const club = await serveClub(box, { "/held": held, "/plain": "<h1>Plain</h1>" });
  await signIn(box, club, "ada");
  return { club, held };
}

suite("the daemon's life", () => {
  test("runs with no browser, and commands that only ask, start no daemon", async (box) => {
    const site = await box.serve({ "/": "<h1>Plain</h1>" });
    assertRows(await box.tap(["run", box.writeTap(HEADING), "--url", site.url]), [{ heading: "Plain" }]);
    assertRows(await box.page("tabs"), []);
    assertRows(await box.page("close"), [{ closed: false }]);
    assertRows(await box.tap(["login", "status"]), []);
    assertRows(await box.tap(["daemon", "stop"]), [{ stopped: false }]);
    assert.deepEqual([await box.daemon(), box.processes()], [STOPPED, []]);
  });

  test("the first run in a browser starts it, later ones share its Chrome, and Chrome opens no port", async (box) => {
    const site = await box.serve({ "/": "<h1>Plain</h1>" });
    assertRows(await heading(box, site.url), [{ heading: "Plain" }]);
    const first = await box.daemon();
    const browser = { browser: "default", pid: first.browsers[0].pid, headed: false, runs: 0, sessions: [] };
    assert.deepEqual([first.running, first.browsers], [true, [browser]]);
    assertRows(await heading(box, site.url), [{ heading: "Plain" }]);
    assert.deepEqual(await box.daemon(), first);
    assert.equal(listeningPorts([process.pid]).length > 0, true, "the check sees a port that is open");
    assert.deepEqual(listeningPorts(box.processes().flatMap(({ pid }) => (pid === first.pid ? [] : pid))), []);
    assertRows(await box.tap(["daemon", "stop"]), [{ stopped: true }]);
    assert.deepEqual([isAlive(browser.pid), await box.daemon()], [false, STOPPED]);
  });

  test("its socket, and all that is stored, are for the user alone", async (box) => {
    box.moveHome("new");
    await member(box);
    const stat = (name) => fs.lstatSync(path.join(box.home, name), { throwIfNoEntry: false });
    assert(stat("daemon/daemon.sock").isSocket());
    const names = [".", "daemon", "profiles", "profiles/default"].flatMap((folder) => [
      folder,
      ...fs.readdirSync(path.join(box.home, folder)).map((name) => path.join(folder, name)),
    ]);
    assert.deepEqual(
      names.filter((name) => stat(name)?.mode & 0o077),
      [],
    );
  });

  test("it exits when idle, but not under a run, and the login is there for the next", async (box) => {
    box.env.TAP_DAEMON_IDLE = "1";
    const { club, held } = await member(box);
    const run = startHeld(box, club);
    await held.reached;
    await sleep(2500);
    held.open(DONE);
    assertRows(await run.done, [DONE.json]);
    await until("it has exited", () => box.processes().length === 0);
    await assertMember(box, club, "ada");
  });

  test("it gives way to a newer binary once the run under way has ended, and not to an older", async (box) => {
    const { club, held } = await member(box);
    const old = await pids(box);
    const newer = path.join(box.folder, "tap");
    fs.copyFileSync(BIN, newer, fs.constants.COPYFILE_FICLONE);
    const later = new Date(fs.statSync(BIN).mtimeMs + 60_000);
    fs.utimesSync(newer, later, later);

    const run = startHeld(box, club);
    await held.reached;
    const next = box.start([newer, "page", "nav", `${club.url}/account`]);
    await until("a new daemon is waiting", () =>
      box.processes().some((it) => it.command.startsWith(`${newer} daemon`)),
    );
    held.open(DONE);
    assertRows(await run.done, [DONE.json]);
    assertRows(await next.done, [{ url: `${club.url}/account`, status: 200 }]);
    await allEnd([{ pid: old.daemon }, { pid: old.chrome }]);

    const current = await pids(box);
    await assertMember(box, club, "ada");
    assert.deepEqual(await pids(box), current);
  });

  test("it ends, with its Chrome, when its folder is removed", async (box) => {
    await member(box);
    fs.rmSync(path.join(box.home, "daemon"), { recursive: true });
    await until("it has exited", () => box.processes().length === 0);
  });
});

suite("runs at once", () => {
  test("20 from cold all succeed, each in a tab of its own, with one login", async (box) => {
    const held = gate(20);
    // Chrome opens six connections to a host, so the runs meet through tap's own client.
    const club = await serveClub(box, { "/held": held });
    await signIn(box, club, "ada");
    await box.tap(["daemon", "stop"]);
    const file = box.writeTap({
      async run(page, { base, id }) {
        await page.nav(`${base}/account?${id}`);
        await page.eval((id) => sessionStorage.setItem("id", id), id);
        await page.fetch(`${base}/held`);
        return page.eval(() => ({ id: sessionStorage.id, at: location.search, member: document.body.textContent }));
      },
    });
    const ids = Array.from({ length: 20 }, (_, index) => String(index));
    const runs = ids.map((id) => box.tap(["run", file, "--base", club.url, "--id", id, "--timeout", "110"]));
    await Promise.race([held.reached, ...runs]);
    const { browsers } = await box.daemon();
    held.open(DONE);
    assert.deepEqual(
      (await Promise.all(runs)).flatMap((it) => rowsOf(it)),
      ids.map((id) => ({ id, at: `?${id}`, member: "ada" })),
    );
    assert.deepEqual(
      browsers.map((it) => it.runs),
      [20],
    );
    assert.deepEqual(new Set(club.requests.filter((it) => it.path === "/held").map(memberOf)), new Set(["ada"]));
    assert.equal(box.processes().filter((it) => it.command.includes(" daemon serve")).length, 1);
  });
});

suite("pauses, kills and crashes", () => {
  test("Chrome survives a long pause, and being stopped and continued as a laptop's lid does", async (box) => {
    const { club } = await member(box);
    rowsOf(await box.page("nav", `${club.url}/account`));
    rowsOf(await box.page("eval", "window.mark = 7"));
    const [before, all] = [await pids(box), box.processes()];
    await sleep(15_000);
    assertRows(await box.page("eval", "mark"), [{ value: 7 }]);
    for (const { pid } of all) signal(pid, "SIGSTOP");
    await sleep(12_000);
    for (const { pid } of all) signal(pid, "SIGCONT");
    assertRows(await box.page("eval", "mark"), [{ value: 7 }]);
    assert.deepEqual(await pids(box), before);
  });

  test("a Chrome that no longer answers is replaced", async (box) => {
    const { club } = await member(box);
    const { chrome } = await pids(box);
    process.kill(chrome, "SIGSTOP");
    assertRows(await heading(box, `${club.url}/account`), [{ heading: "ada" }]);
    assert.equal(isAlive(chrome), false);
  });

  test("a client that is killed or interrupted mid-run gives back its tab and its session", async (box) => {
    const { club } = await member(box);
    const before = await pids(box);
    for (const [nth, name, status, flags] of [
      [1, "SIGKILL", "SIGKILL", []],
      [2, "SIGKILL", "SIGKILL", ["--session", "desk"]],
      [3, "SIGINT", 130, ["--session", "desk"]],
    ]) {
      const run = startHeld(box, club, flags);
      await until("the run is under way", () => club.log().filter((it) => it === "GET /held").length === nth);
      run.child.kill(name);
      assert.equal((await run.done).status, status);
      await until("its place is free", async () => (await box.daemon()).browsers[0].runs === 0);
      await assertMember(box, club, "ada", flags);
    }
    assert.deepEqual(await pids(box), before);
  });

  for (const [victim, message] of [
    ["daemon", "the daemon ended during the run"],
    ["chrome", "the browser or its tab closed during the run"],
  ]) {
    test(`killing ${victim}, idle and then mid-run, leaves no orphan, and the next run has its login`, async (box) => {
      const { club, held } = await member(box);
      const kill = async () => {
        const [pid, orphans] = [(await pids(box))[victim], chromeProcesses(box)];
        process.kill(pid, "SIGKILL");
        await allEnd([{ pid }, ...orphans]);
      };
      // Chrome writes local storage a few seconds late, and at once when it closes.
      await box.tap(["daemon", "stop"]);
      await assertMember(box, club, "ada");
      await kill();
      await assertMember(box, club, "ada");

      const run = startHeld(box, club);
      await held.reached;
      await kill();
      assertError(await run.done, "no_browser", message);
      await assertMember(box, club, "ada");
    });

    test(`a run straight after ${victim} is killed has the cookies of a sign-in just before`, async (box) => {
      const { club } = await member(box);
      process.kill((await pids(box))[victim], "SIGKILL");
      assertRows(await heading(box, `${club.url}/account`), [{ heading: "ada" }]);
    });
  }

  test("a write that is cut off by Chrome's death has an unknown outcome", async (box) => {
    const held = gate();
    const site = await box.serve({
      "/": '<form method="post" action="/pay"><button>Pay</button></form>',
      "/pay": held,
    });
    const tap = {
      intent: "write",
      async run(page, { base }) {
        await page.nav(base);
        await page.click("Pay");
        await page.waitFor("#receipt", 100_000);
      },
    };
    const run = box.tap(["--yes", "run", box.writeTap(tap), "--base", site.url]);
    await held.reached;
    process.kill((await pids(box)).chrome, "SIGKILL");
    assertError(await run, "outcome_unknown", /^a write had no answer when /);
    assert.equal(site.log().filter((it) => it === "POST /pay").length, 1);
  });

  test("a profile's lock from another host is stale", async (box) => {
    const { club } = await member(box);
    await box.tap(["daemon", "stop"]);
    const lock = path.join(box.home, "profiles/default/chrome/SingletonLock");
    fs.rmSync(lock, { force: true });
    fs.symlinkSync("another-host-4242", lock);
    await assertMember(box, club, "ada");
  });

  test("a crashed tab fails its run, and the next run and the next session get new ones", async (box) => {
    const { club, held } = await member(box);
    const before = await pids(box);
    rowsOf(await box.page("nav", `${club.url}/plain`));
    const run = startHeld(box, club);
    await held.reached;
    const renderers = box.processes().filter((it) => it.command.includes("--type=renderer"));
    for (const { pid } of renderers) signal(pid, "SIGKILL");
    assertError(await run.done, "no_browser", "the page crashed the browser's tab");
    await allEnd(renderers);
    await assertMember(box, club, "ada");
    assertRows(await box.page("nav", `${club.url}/plain`), [{ url: `${club.url}/plain`, status: 200 }]);
    assert.deepEqual(await pids(box), before);
  });

  const SPINS = ["for (;;);", "setTimeout(() => { for (;;); }); new Promise((done) => setTimeout(done, 50))"];
  for (const [place, flags] of [
    ["a run's own tab", []],
    ["a session", ["--session", "desk"]],
  ]) {
    test(`an endless loop in ${place} ends in timeout, and the next run works`, async (box) => {
      const { club } = await member(box);
      const file = box.writeTap({
        async run(page, { base, script }) {
          await page.nav(`${base}/plain`);
          return page.eval(script);
        },
      });
      for (const script of SPINS) {
        const words = ["run", file, "--base", club.url, "--script", script, "--timeout", "3", ...flags];
        assertError(await box.tap(words), "timeout", "the run passed its 3 s");
        await assertMember(box, club, "ada", flags);
      }
    });
  }

  test("a session whose page began an endless loop between commands can go to another page", async (box) => {
    const held = gate();
    const site = await box.serve({
      "/": `<script>fetch("/held").then(() => {
        const last = new XMLHttpRequest();
        last.open("GET", "/spinning", false);
        last.send();
        for (;;);
      })</script>`,
      "/held": held,
      "/next": "<h1>Next</h1>",
    });
    rowsOf(await box.page("nav", site.url));
    held.open(DONE);
    await until("the page spins", () => site.log().includes("GET /spinning"));
    const next = await box.page("nav", `${site.url}/next`, "--timeout", "20");
    assertRows(next, [{ url: `${site.url}/next`, status: 200 }]);
  });
});

suite("settings", () => {
  for (const [kind, name] of [
    ["is too long for a socket's path", `${"long-".repeat(30)}/${"home-".repeat(30)}`],
    ["has spaces, quotes and CJK in its name", "我的 tap's 家"],
  ]) {
    test(`a home that ${kind} keeps a login`, async (box) => {
      box.moveHome(name);
      const { club } = await member(box);
      assertRows(await box.tap(["daemon", "stop"]), [{ stopped: true }]);
      await assertMember(box, club, "ada");
    });
  }

  test("a change of TAP_CHROME_ARGS restarts Chrome with them, and keeps the login", async (box) => {
    const { club } = await member(box);
    const before = await pids(box);
    const env = { TAP_CHROME_ARGS: `${box.env.TAP_CHROME_ARGS ?? ""}  --user-agent=Probe/1 --mute-audio` };
    await assertMember(box, club, "ada", [], { env });
    assert.equal(club.requests.findLast((it) => it.path === "/account").headers["user-agent"], "Probe/1");
    assert.deepEqual([(await pids(box)).daemon, isAlive(before.chrome)], [before.daemon, false]);
  });

  test("headless Chrome names itself as a window would, in its client hints too", async (box) => {
    const site = await box.serve({ "/": "<h1>Plain</h1>" });
    assertRows(await heading(box, site.url), [{ heading: "Plain" }]);
    const { "user-agent": agent, "sec-ch-ua": hints = "none" } = site.requests[0].headers;
    assert.doesNotMatch(agent + hints, /Headless/);
    assert.match(hints, /"Chromium";v="\d+"/);
  });

  test("a TAP_CHROME that is missing, or that exits, is no_browser, and spoils no later run", async (box) => {
    const site = await box.serve({ "/": "<h1>Plain</h1>" });
    const run = (TAP_CHROME) => heading(box, site.url, [], { env: { TAP_CHROME } });
    const program = path.join(box.folder, "browser");
    assert.match(assertError(await run(program), "no_browser", `TAP_CHROME names no program: ${program}`).hint, /apt/);
    assert.deepEqual(await box.daemon(), STOPPED);
    fs.writeFileSync(program, "#!/bin/sh\necho 'libnss3.so is missing' >&2\nexit 127\n", { mode: 0o755 });
    assertError(await run(program), "no_browser", `${program} did not start: libnss3.so is missing`);
    assertRows(await heading(box, site.url), [{ heading: "Plain" }]);
  });

  test("each profile has its own Chrome and its own logins, in any letter case", async (box) => {
    const club = await serveClub(box);
    await signIn(box, club, "bob", ["--profile", "Work"]);
    assertError(await account(box, club, ["--runtime", "chrome"]), "login_required", turnedAway(club));
    await signIn(box, club, "ada");
    await assertMember(box, club, "bob", ["--profile", "work"]);
    await assertMember(box, club, "ada");
    assert.deepEqual(
      (await box.daemon()).browsers.map((it) => it.browser),
      ["default", "work"],
    );
  });

  test("a profile's name that is not a plain word is refused, and nothing is made for it", async (box) => {
    for (const name of ["", "..", "../other", "a/b", "a\\b", ".hidden", "two words", "x".repeat(65)]) {
      const result = await box.page("nav", "about:blank", "--profile", name);
      assertError(result, "usage", `\`${name}\` cannot be a profile's name`);
    }
    assert.deepEqual(fs.readdirSync(box.home), []);
  });

  test("Chrome uses the proxy of each command's environment, but not for NO_PROXY's hosts", async (box) => {
    const proxy = (name) => box.serve({ "/page": ({ headers }) => `<h1>${name} has ${headers.host}</h1>` });
    const [first, second, direct] = [await proxy("first"), await proxy("second"), await proxy("direct")];
    const visit = (url, env) => heading(box, `${url}/page`, [], { env });
    assertRows(await visit("http://shop.test", { HTTP_PROXY: first.url }), [{ heading: "first has shop.test" }]);
    assertRows(await visit(direct.url, { HTTP_PROXY: first.url }), [{ heading: `direct has ${direct.host}` }]);
    assertRows(await visit("http://shop.test", { http_proxy: second.host }), [{ heading: "second has shop.test" }]);
  });

  test("Chrome gives a proxy the password in its address, as the http runtime does", async (box) => {
    const challenge = { status: 407, headers: { "proxy-authenticate": 'Basic realm="office"' }, body: "" };
    const proxy = await box.serve({
      "/page": ({ headers }) =>
        headers["proxy-authorization"] === `Basic ${btoa("ada:pass")}` ? "<h1>In</h1>" : challenge,
    });
    box.env.HTTP_PROXY = `http://ada:pass@${proxy.host}`;
    for (const runtime of ["http", "chrome"]) {
      assertRows(await heading(box, "http://shop.test/page", ["--runtime", runtime]), [{ heading: "In" }]);
    }
  });
});
