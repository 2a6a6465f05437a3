// Helpers for defining the built-in taps.
/** @import { ArgSpec, Tap } from "../../stdlib/tap.js" */

/**
 * Defines a tap that only reads and needs no browser. Its columns are its schema's keys.
 * @param {Tap & Required<Pick<Tap, "site" | "name" | "description" | "examples" | "schema" | "health" | "run">>} fields
 * @returns {Tap}
 */
export function reader(fields) {
  return {
    intent: "read",
    needs: [],
    columns: Object.keys(fields.schema),
    ...fields,
    run(page, args) {
      // An API treats a blank parameter as absent, and answers with rows that were not asked for.
      for (const [name, { required }] of Object.entries(fields.args ?? {})) {
        if (required && !String(args[name]).trim()) throw failure("usage", `--${name} is blank`, "give it a value");
      }
      return fields.run(page, args);
    },
  };
}

/**
 * The spec of a `limit` argument.
 * @param {string} noun
 * @param {number} defaultLimit
 * @param {number} max The most that one reply can hold.
 * @returns {ArgSpec}
 */
export function limitArg(noun, defaultLimit, max) {
  return { type: "int", default: defaultLimit, min: 1, max, description: `How many ${noun}` };
}

/**
 * The spec of a tap's main argument: a required, positional string.
 * @param {string} description
 * @returns {ArgSpec}
 */
export function subjectArg(description) {
  return { type: "string", required: true, positional: true, description };
}

/**
 * An error with the code and hint that `tap` reports.
 * @param {string} code
 * @param {string} message
 * @param {string} hint
 */
export function failure(code, message, hint) {
  return Object.assign(new Error(message), { code, hint });
}

/**
 * The first `limit` items as rows, numbered from 1.
 * @template T, R
 * @param {T[]} items
 * @param {number} limit
 * @param {(item: T) => R} toRow
 */
export function ranked(items, limit, toRow) {
  return items.slice(0, limit).map((item, index) => ({ rank: index + 1, ...toRow(item) }));
}

/**
 * Like `reader`, for a site that refuses guests. With no `needs`, the tap's requests carry the site's login, and since it
 * opens no page, no browser is started.
 * @param {Parameters<typeof reader>[0]} fields
 */
export function signedInReader(fields) {
  return reader({ ...fields, needs: undefined });
}

/**
 * @param {string} message
 * @param {string} host
 */
export function loginRequired(message, host) {
  return failure("login_required", message, `sign in with \`tap login https://${host}\``);
}
