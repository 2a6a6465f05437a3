// Keeps the connection to the native host, and gives each of the host's clients a `Driver`.
import { Driver } from "./driver.js";
import { closeLeftovers } from "./tabs.js";

const HOST_NAME = "tap.relay";
/** The length of one chunk of a message to the host, in UTF-16 code units. */
const CHUNK_LENGTH = 1 << 20;
/** The period of the alarm that wakes a stopped worker. Chrome allows one this short only for an unpacked extension. */
const RETRY_MINUTES = 5 / 60;

/**
 * What the popup shows.
 * @typedef {object} Status
 * @property {"absent" | "waiting" | "connected"} link `waiting` while another browser is connected.
 * @property {string} trouble Chrome's error message for why the host is absent.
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

/** Connects to the native host, unless it is connected already. The open port keeps the worker awake. */
async function connect() {
  await ready;
  if (port) return;
  port = chrome.runtime.connectNative(HOST_NAME);
  port.onMessage.addListener(receive);
  port.onDisconnect.addListener(() => {
    port = undefined;
    // A host that was killed is restarted at once. One that never started is retried by the alarm.
    if (state.link === "connected") connect();
    Object.assign(state, { link: "absent", trouble: chrome.runtime.lastError?.message ?? "" });
    for (const id of clients.keys()) removeClient(id);
    publishStatus();
  });
}

/**
 * Handles a message from the host. A client's text is a stream of lines, in chunks that fit Chrome's message limit.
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
