// QuickJS has no locale data, so it formats and sorts without regard to locale. Each use of such a method is reported,
// so that it never changes rows silently.
import { reportUnsupported } from "../run/static-page.js";

export function flagLocaleMethods() {
  /** @type {[string, any, string[]][]} */
  const owners = [
    ["", Number.prototype, ["toLocaleString"]],
    ["", BigInt.prototype, ["toLocaleString"]],
    ["", Date.prototype, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]],
    ["", String.prototype, ["localeCompare"]],
    ["Intl.", globalThis.Intl, Object.getOwnPropertyNames(globalThis.Intl ?? {})],
  ];
  for (const [prefix, owner, names] of owners) {
    for (const name of names) {
      let value = owner[name];
      Object.defineProperty(owner, name, {
        configurable: true,
        get() {
          reportUnsupported(`${prefix}${name}, for which QuickJS has no locale data`);
          return value;
        },
        set(other) {
          value = other;
        },
      });
    }
  }
}
