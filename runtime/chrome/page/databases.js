/**
 * Returns the origin's IndexedDB databases, or replaces them with `wanted` if that is given. They are in the form of
 * Playwright's storage state, which has `key` and `value` for plain JSON, and `keyEncoded` and `valueEncoded` otherwise.
 * @param {any[] | null} wanted
 */
async function _databases(wanted) {
  /** A login is small. A store that is larger than this holds an application's data. */
  const [MAX_RECORDS, MAX_STORE_LENGTH] = [2000, 2_000_000];
  /** @type {Record<string, any>} */
  const TYPED = {
    i8: Int8Array,
    ui8: Uint8Array,
    ui8c: Uint8ClampedArray,
    i16: Int16Array,
    ui16: Uint16Array,
    i32: Int32Array,
    ui32: Uint32Array,
    f32: Float32Array,
    f64: Float64Array,
    bi64: BigInt64Array,
    bui64: BigUint64Array,
  };
  /** @type {Record<string, unknown>} */
  const SPECIAL = { undefined, null: null, NaN: Number.NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };
  /** @type {(request: any) => Promise<any>} */
  const resultOf = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = request.oncomplete = () => resolve(request.result);
      request.onerror = request.onabort = () => reject(request.error);
      request.onblocked = () => setTimeout(() => reject(new Error("another tab is using its database")), 3000);
    });
  const toBase64 = (/** @type {Uint8Array} */ bytes) =>
    btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  const bufferOf = (/** @type {string} */ base64) =>
    Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer;

  /** Throws for what cannot leave the browser, such as a `CryptoKey`. @type {(value: any, seen: object[]) => any} */
  function encode(value, seen) {
    const special = Object.keys(SPECIAL).find((name) => Object.is(SPECIAL[name], value));
    if (special) return { v: special };
    if (typeof value !== "object") return typeof value === "bigint" ? { bi: String(value) } : value;
    if (value instanceof Date) return { d: value.toJSON() };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
    const kind = Object.keys(TYPED).find((name) => value instanceof TYPED[name]);
    if (kind) return { ta: { k: kind, b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) } };
    if (seen.includes(value)) return { ref: seen.indexOf(value) + 1 };
    seen.push(value);
    const inner = (/** @type {unknown} */ child) => encode(child, seen);
    if (Array.isArray(value) || value instanceof Set)
      return [Array.isArray(value) ? "a" : "s", ...Array.from(value, inner)];
    if (value instanceof Map) return ["m", ...[...value].flatMap((pair) => pair.map(inner))];
    if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError("the value cannot be copied");
    return ["o", ...Object.entries(value).flatMap(([name, child]) => [name, inner(child)])];
  }

  /** Playwright writes a container as `["a", ...]`, or in its earlier releases as `{a, id}`. @type {(value: any, seen: any[]) => any} */
  function decode(value, seen) {
    if (typeof value !== "object" || value === null) return value;
    if ("v" in value) return SPECIAL[value.v];
    if ("ref" in value) return seen[value.ref - 1];
    if ("d" in value) return new Date(value.d);
    if ("u" in value) return value.u;
    if ("bi" in value) return BigInt(value.bi);
    if ("r" in value) return new RegExp(value.r.p, value.r.f);
    if ("ab" in value) return bufferOf(value.ab.b);
    if ("ta" in value) return new TYPED[value.ta.k](bufferOf(value.ta.b));
    const [tag, ...parts] = value.a
      ? ["a", ...value.a]
      : value.o
        ? ["o", ...value.o.flatMap((/** @type {any} */ { k, v }) => [k, v])]
        : value;
    /** @type {any} */
    const container = { a: [], o: {}, m: new Map(), s: new Set() }[/** @type {"a"} */ (tag)];
    seen.push(container);
    while (parts.length) {
      const first = decode(parts.shift(), seen);
      if (tag === "a") container.push(first);
      else if (tag === "s") container.add(first);
      else if (tag === "m") container.set(first, decode(parts.shift(), seen));
      else Object.defineProperty(container, first, { value: decode(parts.shift(), seen), enumerable: true });
    }
    return container;
  }

  /** @type {(value: any, above?: unknown[]) => boolean} */
  const isJson = (value, above = []) =>
    value === null ||
    typeof value === "string" ||
    typeof value === "boolean" ||
    Number.isFinite(value) ||
    ([Array, Object].includes(value?.constructor) &&
      !above.includes(value) &&
      Object.values(value).every((child) => isJson(child, [...above, value])));
  /** @type {(name: string, value: unknown) => object} */
  const written = (name, value) => (isJson(value) ? { [name]: value } : { [`${name}Encoded`]: encode(value, []) });
  /** @type {(record: any, name: string) => any} */
  const read = (record, name) => (`${name}Encoded` in record ? decode(record[`${name}Encoded`], []) : record[name]);
  /** @type {(owner: {keyPath: string | string[] | null}) => object} */
  const pathOf = ({ keyPath }) =>
    Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };

  /** @param {any} database */
  async function restore({ name, version, stores }) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name: own, autoIncrement, keyPath, keyPathArray, indexes = [], records = [] } of stores) {
        const store = opening.result.createObjectStore(own, { autoIncrement, keyPath: keyPathArray ?? keyPath });
        for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
        for (const record of records) store.put(read(record, "value"), read(record, "key"));
      }
    };
    (await resultOf(opening)).close();
  }

  let skipped = 0;
  /** @param {IDBObjectStore} store */
  async function collect(store) {
    const indexes = [...store.indexNames]
      .map((name) => store.index(name))
      .map((index) => ({ name: index.name, ...pathOf(index), multiEntry: index.multiEntry, unique: index.unique }));
    const [count, keys, values] = await Promise.all(
      [store.count(), store.getAllKeys(null, MAX_RECORDS), store.getAll(null, MAX_RECORDS)].map(resultOf),
    );
    let records = values.flatMap((/** @type {unknown} */ value, /** @type {number} */ at) => {
      try {
        return { ...(store.keyPath === null && written("key", keys[at])), ...written("value", value) };
      } catch {
        return [];
      }
    });
    if (count > MAX_RECORDS || JSON.stringify(records).length > MAX_STORE_LENGTH) records = [];
    skipped += count - records.length;
    return { name: store.name, autoIncrement: store.autoIncrement, ...pathOf(store), indexes, records };
  }

  if (wanted) {
    for (const { name = "" } of await indexedDB.databases()) await resultOf(indexedDB.deleteDatabase(name));
    for (const database of wanted) await restore(database);
  }
  const databases = [];
  for (const { name = "" } of wanted ? [] : await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(name));
    const stores = [...database.objectStoreNames].map((store) =>
      collect(database.transaction(store).objectStore(store)),
    );
    databases.push({ name, version: database.version, stores: await Promise.all(stores) });
    database.close();
  }
  return { databases, skipped };
}
