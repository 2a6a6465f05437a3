/**
 * Removes from a document or a worker each network API whose traffic the DevTools protocol cannot pause. It runs before
 * any other script there. Pages test for these features before they use them, since each is missing from some browser.
 */
function _removeUnwatched() {
  const scope = /** @type {any} */ (globalThis);
  const globals = `RTCPeerConnection webkitRTCPeerConnection RTCIceTransport WebTransport SharedWorker fetchLater
    PaymentRequest PresentationRequest documentPictureInPicture`;
  for (const name of globals.split(/\s+/)) delete scope[name];
  delete scope.ServiceWorkerRegistration?.prototype.backgroundFetch;
  // A worker's own workers would start without this guard.
  if (!scope.document) delete scope.Worker;
  // The requests of a federated sign-in are made by the browser itself, outside the tab.
  if (scope.CredentialsContainer) scope.CredentialsContainer.prototype.get = async () => null;
  // The site's service worker would later serve a script that was put here.
  if (scope.Cache) scope.Cache.prototype.put = async () => {};
  // Old pages set `document.domain`. That does nothing in today's Chrome, and would throw in a sandbox.
  if (scope.Document) Object.defineProperty(scope.Document.prototype, "domain", { set() {} });
}

/**
 * Adds a Content Security Policy. Unlike deleting a global, it also restricts a constructor that the page has saved a
 * reference to, and blank frames and blob workers inherit it.
 * @param {string} rules
 */
function _addPolicy(rules) {
  const scope = /** @type {any} */ (globalThis);
  const head = document.head ?? document.documentElement?.appendChild(createElement("head"));
  if (head) {
    const policy = createElement("meta");
    policy.setAttribute("http-equiv", "Content-Security-Policy");
    policy.setAttribute("content", rules);
    head.append(policy);
    policy.remove();
  } else if (window !== top) {
    // A frame that has only begun to load has no element to hold a policy, but has not saved any constructor either.
    for (const name of ["WebSocket", "WebSocketStream", "Worker"]) delete scope[name];
  }

  /** @param {string} name */
  function createElement(name) {
    return document.createElementNS("http://www.w3.org/1999/xhtml", name);
  }
}

/** Keeps a document or a worker from sending on its sockets, whose messages the DevTools protocol cannot pause. */
function _holdSockets() {
  const scope = /** @type {any} */ (globalThis);
  for (const channel of [scope.WebSocket, scope.RTCDataChannel]) if (channel) channel.prototype.send = () => {};
  for (const name of ["WebSocketStream", "WebTransport", "SharedWorker", "fetchLater"]) delete scope[name];
  if (scope.ServiceWorker) scope.ServiceWorker.prototype.postMessage = () => {};
}
