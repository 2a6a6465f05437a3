// Shows the worker's status, and holds the pause switch.

const LABELS = {
  connected: ["Connected", ""],
  paused: ["Paused", "No tap can use this browser or its cookies."],
  waiting: ["Waiting", "Another browser or profile is connected. This one takes over when that one closes."],
  absent: ["Not connected", "Run “tap extension install” in a terminal."],
};

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const pause = /** @type {HTMLInputElement} */ (element("pause"));
const worker = chrome.runtime.connect();

worker.onMessage.addListener((/** @type {import("./worker.js").Status} */ { link, trouble, paused, runs, tabs }) => {
  const state = paused ? "paused" : link;
  const [name, advice] = LABELS[state];
  element("link").dataset.state = state;
  element("link").textContent = name;
  element("advice").textContent = state === "absent" ? `${trouble} ${advice}` : advice;
  element("runs").replaceChildren(
    ...runs.map((run) => Object.assign(document.createElement("li"), { textContent: run })),
  );
  const open = tabs ? `${tabs} ${tabs === 1 ? "tab" : "tabs"} in the group “tap”.` : "";
  element("tabs").textContent = runs.length ? open : `Nothing. ${open}`;
  pause.checked = paused;
});
worker.onDisconnect.addListener(() => location.reload());
pause.addEventListener("change", () => worker.postMessage({ paused: pause.checked }));
