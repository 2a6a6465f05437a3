// Keeps the connection to the native host, and gives each of the host's clients a `Driver`.
import { Driver } from "./driver.js";
import { closeLeftovers } from "./tabs.js";

const HOST_NAME = "tap.relay";
/** In UTF-16 units. */
const CHUNK_LENGTH = 1 << 20;
/** Chrome allows an unpacked extension so short an alarm. It wakes a worker that has been stopped. */
const RETRY_MINUTES = 5 / 60;

/**
 * What the popup shows.
 * @typedef {object} Status
 * @property {"absent" | "waiting" | "connected"} link `waiting` while another browser is connected.
 * @property {string} trouble Why the host is absent, in Chrome's words.
 * @property {boolean} paused
 * @property {string[]} runs
 * @property {number} tabs
 */

/** @typedef {{link?: Status["link"], client: number, text?: string, closed?: boolean}} Message */

/** @type {Map<number, {driver: Driver, buffer: string}>} */
const clients = new Map();
/** @type {Set<chrome.runtime.Port>} */
const popups = new Set();
/** @type {Pick<Status, "link" | "trouble" | "paused">} */
const state = { link: "absent", trouble: "", paused: true };
/** @type {chrome.runtime.Port | undefined} */
let port;

const ready = Promise.all([chrome.storage.local.get("paused"), closeLeftovers()]).then(([stored]) => {
  state.paused = stored.paused === true;
});

const drivers = () => [...clients.values()].map((client) => client.driver);

function publishStatus() {
  const runs = drivers().flatMap((driver) => [...driver.runs.values()]);
  /** @type {Status} */
  const status = { ...state, runs, tabs: drivers().reduce((sum, driver) => sum + driver.tabs.size, 0) };
  for (const popup of popups) popup.postMessage(status);
  chrome.action.setBadgeText({ text: state.paused ? "off" : runs.length ? String(runs.length) : "" });
}

/** An open port keeps the worker awake. */
async function connect() {
  await ready;
  if (port) return;
  port = chrome.runtime.connectNative(HOST_NAME);
  port.onMessage.addListener(receive);
  port.onDisconnect.addListener(() => {
    port = undefined;
    // A host that was killed is replaced at once. One that never started is left to the alarm.
    if (state.link === "connected") connect();
    Object.assign(state, { link: "absent", trouble: chrome.runtime.lastError?.message ?? "" });
    for (const id of clients.keys()) removeClient(id);
    publishStatus();
  });
}

/**
 * A client's text is a stream of lines, in pieces that Chrome will carry.
 * @param {Message} message
 */
function receive({ link, client: id, text = "", closed }) {
  if (link) {
    state.link = link;
    return publishStatus();
  }
  if (closed) return removeClient(id);
  const client = clients.get(id) ?? {
    driver: new Driver((message) => send(id, message), state, publishStatus),
    buffer: "",
  };
  clients.set(id, client);
  client.buffer += text;
  if (!text.endsWith("\n")) return;
  const command = JSON.parse(client.buffer);
  client.buffer = "";
  client.driver.handleCommand(command);
}

/**
 * @param {number} client
 * @param {object} message
 */
function send(client, message) {
  const line = `${JSON.stringify(message)}\n`;
  for (let start = 0, end = 0; start < line.length; start = end) {
    end = start + CHUNK_LENGTH;
    if ((line.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    if (clients.has(client)) port?.postMessage({ client, text: line.slice(start, end) });
  }
}

/** @param {number} id */
function removeClient(id) {
  clients.get(id)?.driver.stop("the daemon has left");
  clients.delete(id);
  publishStatus();
}

/** @param {boolean} paused */
function pause(paused) {
  state.paused = paused;
  if (paused) for (const driver of drivers()) driver.stop("tap was paused in the browser during the run");
  chrome.storage.local.set({ paused });
  publishStatus();
}

chrome.runtime.onConnect.addListener((popup) => {
  popups.add(popup);
  popup.onDisconnect.addListener(() => popups.delete(popup));
  popup.onMessage.addListener(({ paused }) => ready.then(() => pause(paused)));
  connect().then(publishStatus);
});
chrome.runtime.onStartup.addListener(connect);
chrome.alarms.onAlarm.addListener(connect);
chrome.alarms.create("connect", { periodInMinutes: RETRY_MINUTES });
connect();
