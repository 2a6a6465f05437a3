/**
 * Takes from a document or a worker each way to the network that the DevTools protocol cannot hold up. It runs before any
 * script there. Pages look for these features before they use them, since some browser lacks each.
 */
function _removeUnwatched() {
  const scope = /** @type {any} */ (globalThis);
  const globals = `RTCPeerConnection webkitRTCPeerConnection RTCIceTransport WebTransport SharedWorker fetchLater
    PaymentRequest PresentationRequest documentPictureInPicture`;
  for (const name of globals.split(/\s+/)) delete scope[name];
  delete scope.ServiceWorkerRegistration?.prototype.backgroundFetch;
  // A worker's own workers would start unwatched.
  if (!scope.document) delete scope.Worker;
  // A sign-in through another site is fetched by the browser itself.
  if (scope.CredentialsContainer) scope.CredentialsContainer.prototype.get = async () => null;
  // The site's service worker would later serve a script that was put here.
  if (scope.Cache) scope.Cache.prototype.put = async () => {};
  // Old pages set it. That does nothing in today's Chrome, and would throw in a sandbox.
  if (scope.Document) Object.defineProperty(scope.Document.prototype, "domain", { set() {} });
}

/**
 * Adds a Content Security Policy. That binds a constructor which the page has put aside too, and passes on to blank frames
 * and to workers from blobs.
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
    // A frame that is only now loading has nowhere to put a policy, nor has it put anything aside.
    for (const name of ["WebSocket", "WebSocketStream", "Worker"]) delete scope[name];
  }

  /** @param {string} name */
  function createElement(name) {
    return document.createElementNS("http://www.w3.org/1999/xhtml", name);
  }
}
