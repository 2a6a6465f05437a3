import { at, CLICKS, gap, later, logging } from "../support/markup.mjs";

const COVER = "<div id=veil class=modal style='position:fixed;inset:0;background:#0008'><p>Subscribe</p></div>";
const GO = "<button id=go>Go</button>";

/** A case in which one click reaches #go, and nothing else. */
const reached = (html, gives = ["go"]) => ({
  needs: ["pointer"],
  page: CLICKS + html,
  act: (page, { log }) => page.click("#go").then(log),
  gives,
});

/** A case in which #go cannot be clicked, and nothing else is. */
const obstructed = (html, obstacle) => ({
  needs: ["pointer"],
  page: CLICKS + html,
  act: async (page, { failure, log }) => [await failure(page.click("#go", { timeout: 100 })), await log()],
  gives: [`not_actionable: cannot click "#go": <button#go> "Go" ${obstacle}`, []],
});

export default {
  "a click waits for its target to come": reached(later(`document.body.innerHTML = '${GO}'`)),
  "a click waits for its target to be shown": reached(`<button id=go hidden>Go</button>${later("go.hidden = false")}`),
  "a click waits for its target to be enabled": reached(
    `<button id=go disabled>Go</button>${later("go.disabled = false")}`,
  ),
  "a click waits for a cover to go": reached(GO + COVER + later("veil.remove()")),
  "a click waits for its target to stop": {
    needs: ["pointer"],
    page: `${logging("click", "go.getBoundingClientRect().x")}<button id=go ${at(0, 0, 400, 40)}>Go</button>
      <script>go.animate({ left: "200px" }, { duration: 700, fill: "forwards" })</script>`,
    act: (page, { log }) => page.click("#go").then(log),
    gives: [200],
  },
  "two frames at one moment do not make a moving target still": {
    needs: ["pointer"],
    page: `${logging("click", "go.getBoundingClientRect().x")}<button id=go ${at(0, 0, 400, 40)}>Go</button><script>
      const request = requestAnimationFrame;
      let asked = 0;
      requestAnimationFrame = (callback) => {
        if (++asked === 1) go.animate({ left: "200px" }, { duration: 700, fill: "forwards" }).startTime = document.timeline.currentTime;
        return asked > 2 ? request(callback) : callback();
      };
    </script>`,
    act: (page, { log }) => page.click("#go").then(log),
    gives: [200],
  },
  "a target that is drawn anew while it is waited for is clicked once": reached(
    `<div id=app><button id=go disabled>Go</button></div><script>
      let draws = 0;
      const timer = setInterval(() => {
        app.innerHTML = ++draws < 20 ? "<button id=go disabled>Go</button>" : "${GO}";
        if (draws === 25) clearInterval(timer);
      }, 15);
    </script>`,
  ),
  "a target that is drawn anew as the pointer arrives is clicked once": reached(
    `<div id=app><button id=go onmouseover="app.innerHTML = '${GO}'">Go</button></div>`,
  ),
  "a target that pulses in place is still enough": reached(
    `${GO}<script>go.animate({ scale: [1, 1.1, 1] }, { duration: 900, iterations: Infinity })</script>`,
  ),
  "a target under a sticky header is scrolled clear of it": reached(
    `<div id=bar style="position:fixed;inset:0 0 40%;background:#eee"></div>${gap(2000)}${GO}${gap(2000)}`,
  ),
  "a target above a tall fixed footer is scrolled clear of it": reached(
    `<div id=bar style="position:fixed;inset:40% 0 0;background:#eee"></div>${gap(2000)}${GO}${gap(2000)}`,
  ),
  "a target deep in panes that scroll both ways is reached": reached(
    `${gap(1500)}<div style="height:200px;overflow:auto">${gap(900)}
      <div style="width:300px;overflow:auto"><div style="width:3000px;text-align:right">${GO}</div></div></div>`,
  ),
  "a target whose middle is covered is clicked where it is free": reached(
    `<button id=go ${at(0, 0, 300, 100)}>Go</button><div id=badge ${at(100, 0, 100, 100)}></div>`,
  ),
  "a target larger than the viewport is reached": reached(`<div id=go ${at(0, 0, 4000, 4000)}></div>`),
  "a link that wraps is clicked on its text": reached(
    '<p id=text style="width:20ch;font:16px/3 monospace">aaaaaaaaaaaaaaa <a id=go href=#>bb cc</a> ddddddddddddd',
  ),
  "a turned target, in a zoomed page, is reached": reached(
    `<body style="zoom:1.5">${gap(200)}<button id=go style="rotate:45deg;width:200px">Go</button>`,
  ),
  "a shape in a drawing is reached": reached("<svg width=200 height=200><circle id=go cx=150 cy=150 r=9 /></svg>"),
  "a cover that ignores the pointer is none": reached(
    `${GO}<div style="position:fixed;inset:0;pointer-events:none"></div>`,
  ),
  "a control's own label is no cover": {
    needs: ["pointer"],
    page: `<input id=a type=checkbox ${at(9, 9, 20, 20)}><label for=a ${at(0, 0, 200, 40)}>Agree</label>
      <p ${at(0, 60, 200, 40)}><input id=b type=checkbox hidden><label for=b>Styled</label>`,
    act: async (page) => {
      await page.click("#a");
      await page.click("#b");
      return page.eval("[a.checked, b.checked]");
    },
    gives: [true, true],
  },
  "a hidden target is named as such": obstructed("<button id=go hidden>Go</button>", "is not visible"),
  "a disabled target is named as such": obstructed("<button id=go disabled>Go</button>", "is disabled"),
  "a target in a disabled fieldset is disabled": obstructed(`<fieldset disabled>${GO}</fieldset>`, "is disabled"),
  "aria-disabled is disabled": obstructed("<button id=go aria-disabled=true>Go</button>", "is disabled"),
  "a target that never stops is named as such": obstructed(
    `${GO}<script>go.animate({ translate: "600px" }, { duration: 60000, iterations: Infinity }).currentTime = 1</script>`,
    "is still moving",
  ),
  "a target that cannot be scrolled to is named as such": obstructed(
    '<button id=go style="position:fixed;left:-500px">Go</button>',
    "is outside the viewport",
  ),
  "a modal dialog is named as the cover": obstructed(
    `${GO}<dialog id=ask>Sure?</dialog><script>ask.showModal()</script>`,
    'is covered by <dialog#ask> "Sure?"',
  ),
  "a cover that the pointer's arrival raises is not clicked": obstructed(
    `<button id=go onmouseover="veil.hidden = false">Go</button>${COVER.replace("<div", "<div hidden")}`,
    'is covered by <div#veil.modal> "Subscribe"',
  ),
  "a failed action shows its steps, and says what to do": {
    needs: ["pointer"],
    page: GO + COVER,
    act: (page) => page.click("Go", { timeout: 200 }),
    fails: [
      "not_actionable",
      'cannot click "Go": <button#go> "Go" is covered by <div#veil.modal> "Subscribe"',
      {
        hint: "Close what covers it first.",
        steps: [
          'looked for "Go"',
          '<button#go> "Go" is covered by <div#veil.modal> "Subscribe"',
          "gave up after 200 ms",
        ],
      },
    ],
  },
  "an action waits 5 seconds unless it is told otherwise": {
    needs: ["pointer"],
    page: "<p>",
    act: async (page) => {
      const began = Date.now();
      const { code, steps } = await page.click("#go").catch((error) => error);
      return code === "unsupported" ? page.click("#go") : [code, steps, Date.now() - began >= 5000];
    },
    gives: ["not_found", ['looked for "#go"', 'nothing on the page matches "#go"', "gave up after 5000 ms"], true],
  },
  "every action takes a timeout, and says what it could not do": {
    needs: ["pointer", "keyboard"],
    page: "<p>",
    files: { "a.txt": "a" },
    act: async (page, { failure, files }) => {
      const failures = [];
      const actions = { hover: [], scroll: [], type: ["a"], fill: ["a"], select: ["a"], upload: [files] };
      for (const [name, args] of Object.entries(actions)) {
        failures.push(await failure(page[name]("#go", ...args, { timeout: 0 })));
      }
      return failures;
    },
    gives: ["hover over", "scroll to", "type into", "type into", "select in", "upload to"].map(
      (verb) => `not_found: cannot ${verb}: nothing on the page matches "#go"`,
    ),
  },
  "actions that are started together run in order": {
    needs: ["pointer", "keyboard"],
    page: `${logging("click", "a.value + b.value")}<input id=a><input id=b>${GO}`,
    act: (page, { log }) => Promise.all([page.type("#a", "one"), page.type("#b", "two"), page.click("#go")]).then(log),
    gives: ["onetwo"],
  },
};
