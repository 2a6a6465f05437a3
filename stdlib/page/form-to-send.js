// What a form would send, for a dry run.
import { isSecretField } from "./lasting.js";
import { accessibleName } from "./roles.js";
import { pageState } from "./targets.js";

/**
 * The fields of the form that the stored target, or else the focus, is in. Those that the user cannot see often hold a
 * token, so their values are left out, as a password's is.
 * @param {boolean} hasTarget
 * @returns {{fields?: Record<string, string>, invalid?: string}}
 */
export function formToSend(hasTarget) {
  const control = /** @type {HTMLInputElement | null} */ (hasTarget ? pageState().target : document.activeElement);
  const form = control?.form;
  if (!form) return {};
  const inputs = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("input, select, textarea")]).filter(
    (input) => input.form === form,
  );
  const hidden = inputs.filter((input) => input.type === "hidden" || isSecretField(input)).map(({ name }) => name);
  const entries = [...Map.groupBy(new FormData(form), ([name]) => name)].map(([name, pairs]) => [
    name,
    hidden.includes(name)
      ? "[hidden]"
      : pairs.map(([, value]) => (typeof value === "string" ? value : value.name)).join(", "),
  ]);
  const isChecked = (!hasTarget || control.type === "submit") && !form.noValidate && !control.formNoValidate;
  const wrong = isChecked ? inputs.find((input) => input.validationMessage) : undefined;
  return {
    fields: entries.length ? Object.fromEntries(entries) : undefined,
    invalid: wrong && `${accessibleName(wrong)} ${wrong.validationMessage}`.trim(),
  };
}
