// Programmable servers on loopback.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";

const HTML = "text/html; charset=utf-8";

/**
 * Starts a server. `routes` maps a path to a reply, or to a function (request, response) that gives one, perhaps
 * later; one that gives nothing has taken over the response. A reply is HTML text, or {status, headers, body | json}.
 * A request is {method, path, query, headers, body, nth, at}, where `nth` counts the requests for its path from 1.
 */
export async function startServer(routes = {}, hostname = "127.0.0.1") {
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => []);
    const { pathname: path, search: query } = new URL(incoming.url, "http://server");
    const { method, headers } = incoming;
    const nth = requests.filter((earlier) => earlier.path === path).length + 1;
    const request = { method, path, query, headers, body: String(Buffer.concat(chunks)), nth, at: performance.now() };
    requests.push(request);
    const route = routes[path] ?? { status: 404, body: "Not found" };
    const reply = typeof route === "function" ? await route(request, response) : route;
    if (reply) send(response, reply);
  });
  let connections = 0;
  server.on("connection", () => connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `${hostname}:${server.address().port}`;
  return {
    host,
    url: `http://${host}`,
    requests,
    connections: () => connections,
    /** Each request so far, as "GET /path?query". */
    log: () => requests.map(({ method, path, query }) => `${method} ${path}${query}`),
    close: () => server.close().closeAllConnections(),
  };
}

function send(response, reply) {
  if (typeof reply === "string") return send(response, { body: `<!doctype html>${reply}` });
  const { status = 200, headers, json, body = JSON.stringify(json) } = reply;
  const type = json === undefined ? HTML : "application/json";
  response.writeHead(status, { "content-type": type, "cache-control": "no-store", ...headers }).end(body);
}

export const redirect = (location, status = 302, headers = {}) => ({ status, headers: { location, ...headers } });

export const typed = (type, body) => ({ headers: { "content-type": type }, body });

/** A route that closes the connection with no reply. */
export function hangUp(_request, response) {
  response.destroy();
}

/** A route that never answers. */
export function silence() {}

/** A route that holds its requests: `reached` settles once `count` have come, and `open(reply)` answers them all. */
export function gate(count = 1) {
  let [arrive, open] = [];
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  function route({ nth }) {
    if (nth === count) arrive();
    return opened;
  }
  return Object.assign(route, { reached, open });
}

/** A route that gives each reply in turn, and then repeats the last. */
export function inTurn(...replies) {
  return (request, response) => {
    const reply = replies[Math.min(request.nth, replies.length) - 1];
    return typeof reply === "function" ? reply(request, response) : reply;
  };
}

/**
 * A host that refuses connections. It is the near end of a connection of our own: a port that was merely closed
 * could be given to another test's server.
 */
export const closedHost = await (async () => {
  const server = net.createServer((socket) => socket.unref()).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = net.connect({ port: server.address().port, host: "127.0.0.1", localAddress: "127.0.0.1" });
  await once(socket, "connect");
  return `127.0.0.1:${socket.unref().localPort}`;
})();
