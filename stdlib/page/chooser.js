// Catches the file input behind a button, in place of the chooser that the button would open.
import { is, pageState } from "./targets.js";

/** Starts to watch for a click on a file input, unless the target is one. Returns whether it has started. */
export function watchForChooser() {
  const state = pageState();
  if (is(/** @type {Element} */ (state.target), "input[type=file i]")) return false;
  const prototype = /** @type {any} */ (HTMLInputElement.prototype);
  const METHODS = ["click", "showPicker", "dispatchEvent"];
  const originals = METHODS.map((name) => ({
    name,
    call: prototype[name],
    own: Object.getOwnPropertyDescriptor(prototype, name),
  }));
  const listening = new AbortController();
  /** @type {NonNullable<typeof state.chooser>} */
  const chooser = {
    stop() {
      listening.abort();
      for (const { name, own } of originals) own ? Object.defineProperty(prototype, name, own) : delete prototype[name];
    },
  };
  // An input that is in no document sends no event that could be heard here.
  for (const { name, call } of originals) {
    prototype[name] = function (/** @type {Event | undefined} */ event) {
      if (this.type !== "file" || (event && event.type !== "click")) return call.call(this, event);
      chooser.input = this;
      return false;
    };
  }
  const options = { capture: true, signal: listening.signal };
  const onClick = (/** @type {Event} */ event) => {
    const [input] = /** @type {HTMLInputElement[]} */ (event.composedPath());
    if (input.type !== "file") return;
    event.preventDefault();
    chooser.input = input;
  };
  addEventListener("click", onClick, options);
  // The button may turn out to be the one that sends the form.
  const hold = (/** @type {Event} */ event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("submit", hold, options);
  state.chooser = chooser;
  return true;
}

/**
 * Makes the caught input the target, and returns whether there is one.
 * @param {boolean} givesUp Whether to stop watching even if there is none.
 */
export function takeChooser(givesUp) {
  const state = pageState();
  const input = state.chooser?.input;
  if (input || givesUp) state.chooser?.stop();
  if (input) state.target = input;
  return Boolean(input);
}
