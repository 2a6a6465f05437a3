// The `Headers` class of the Fetch API.

/** @typedef {Iterable<readonly [string, unknown] | string[]> | Record<string, unknown>} HeadersInit */

export class Headers {
  /** @type {[string, string][]} */
  #list = [];

  /** @param {HeadersInit | null} [init] */
  constructor(init) {
    const pairs = init && Symbol.iterator in init ? /** @type {Iterable<any>} */ (init) : Object.entries(init ?? {});
    for (const [name, value] of pairs) this.append(name, value);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  append(name, value) {
    const text = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, "");
    // The value stays out of the message: it may be a token.
    if (/[\0\r\n]/.test(text)) throw new TypeError(`the header ${name} holds a line break`);
    this.#list.push([normalize(name), text]);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  set(name, value) {
    this.delete(name);
    this.append(name, value);
  }

  /** @param {string} name */
  delete(name) {
    const key = normalize(name);
    this.#list = this.#list.filter(([other]) => other !== key);
  }

  /** @param {string} name */
  get(name) {
    const values = this.#all(normalize(name));
    return values.length ? values.join(", ") : null;
  }

  /** @param {string} name */
  has(name) {
    return this.get(name) !== null;
  }

  getSetCookie() {
    return this.#all("set-cookie");
  }

  /** @returns {Generator<[string, string]>} */
  *entries() {
    for (const name of [...new Set(this.#list.map(([name]) => name))].sort()) {
      const values = this.#all(name);
      for (const value of name === "set-cookie" ? values : [values.join(", ")]) yield [name, value];
    }
  }

  *keys() {
    for (const [name] of this) yield name;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  /**
   * @param {(value: string, name: string, headers: Headers) => void} visit
   * @param {unknown} [self]
   */
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** @param {string} key */
  #all(key) {
    return this.#list.filter(([name]) => name === key).map(([, value]) => value);
  }
}

/** @param {string} name */
function normalize(name) {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError(`${JSON.stringify(name)} is not a header's name`);
  return String(name).toLowerCase();
}
