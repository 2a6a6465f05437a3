// Collects a list's rows over its pages, each item once. An item that is added while the list is read pushes another
// onto the next page, and a pinned one stands on every page.

/** @import { Row } from "../tap.js" */

export class Collected {
  /** @type {Row[]} */
  rows = [];
  /** Rows that were dropped only because they look like the last page's. They may be other items. @type {Row[]} */
  #doubtful = [];
  #seen = new Set();
  /** @type {string[]} */
  #previous = [];
  #key;

  /** @param {string[]} [key] The columns that identify an item. */
  constructor(key) {
    this.#key = key;
  }

  /**
   * Adds a page's rows, and returns how many were new.
   * @param {Row[]} rows
   * @param {boolean} [overlaps] Whether the page still shows rows that were read, as a list that grows does.
   */
  add(rows, overlaps) {
    const identities = this.#identitiesOf(rows);
    const isKnown = identities.map((identity) => {
      const wasSeen = this.#seen.has(identity);
      this.#seen.add(identity);
      return wasSeen;
    });
    // With no key, two equal rows may be two items, such as two payments. Only a repeat at the seam of two pages is one.
    const isRepeat = this.#key || overlaps || isKnown.every(Boolean);
    const repeated = isRepeat ? 0 : this.#overlapWith(identities);
    this.#doubtful.push(...rows.slice(0, repeated));
    const fresh = rows.filter((_, at) => (isRepeat ? !isKnown[at] : at >= repeated));
    for (const row of fresh) this.rows.push(row);
    this.#previous = identities;
    return fresh.length;
  }

  /** Restores the doubtful rows, if the site's total shows that they were items of their own. @param {number} total */
  reconcile(total) {
    if (this.rows.length + this.#doubtful.length <= total) this.rows.push(...this.#doubtful.splice(0));
  }

  /**
   * Rows that share a key on one page are several items, unless they are equal altogether.
   * @param {Row[]} rows
   */
  #identitiesOf(rows) {
    /** @type {Map<string, string[]>} */
    const variants = new Map();
    return rows.map((row) => {
      const [whole, values] = [JSON.stringify(row), this.#key?.map((name) => row[name] ?? null)];
      const hasKey = values !== undefined && values[0] !== null;
      const key = hasKey ? JSON.stringify(values) : whole;
      const known = variants.get(key) ?? [];
      variants.set(key, known);
      const index = hasKey ? known.indexOf(whole) : -1;
      return `${index < 0 ? known.push(whole) - 1 : index} ${key}`;
    });
  }

  /** How many of a page's first rows begin or end the page before. @param {string[]} identities */
  #overlapWith(identities) {
    const previous = this.#previous;
    const pinned = identities.findIndex((identity, at) => identity !== previous[at]);
    const start = previous.indexOf(identities[pinned]);
    const isPushed = start >= 0 && previous.slice(start).every((identity, at) => identity === identities[pinned + at]);
    return pinned + (isPushed ? previous.length - start : 0);
  }
}
