// Answers dialogs on a runtime that has no dialog support of its own.

/**
 * Replaces `alert`, `confirm` and `prompt` until one of them is called, and gives that call this answer.
 * @param {boolean} accept
 * @param {string} [text]
 */
export function answerNextDialog(accept, text) {
  const [page, key] = [/** @type {any} */ (window), Symbol.for("tap.dialogs")];
  page[key] ??= { alert: window.alert, confirm: window.confirm, prompt: window.prompt };
  /** @template T @param {T} answer */
  const once = (answer) => {
    Object.assign(window, page[key]);
    return answer;
  };
  window.alert = () => once(undefined);
  window.confirm = () => once(accept);
  window.prompt = (_, defaultText = "") => once(accept ? (text ?? defaultText) : null);
}
