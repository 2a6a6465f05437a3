// Web storage for a static page.

import { expose } from "./interface.js";
import { isImplicitKey } from "./page.js";

const Storage = expose(class Storage {});

/**
 * `localStorage` or `sessionStorage`.
 * @param {Map<string, string>} items
 * @param {{onRead?: () => void, onWrite?: () => void}} watchers
 */
export function webStorage(items, { onRead, onWrite }) {
  const [read, write] = [onRead, onWrite].map((watch) => () => {
    watch?.();
    return items;
  });
  const members = {
    getItem: (/** @type {unknown} */ key) => read().get(String(key)) ?? null,
    setItem: (/** @type {unknown} */ key, /** @type {unknown} */ value) => void write().set(String(key), String(value)),
    removeItem: (/** @type {unknown} */ key) => void write().delete(String(key)),
    clear: () => write().clear(),
    key: (/** @type {number} */ index) => [...read().keys()][index] ?? null,
    get length() {
      return read().size;
    },
  };
  return new Proxy(new Storage(), {
    get(target, key) {
      if (isImplicitKey(key) || key in target) return Reflect.get(target, key);
      return key in members ? Reflect.get(members, key) : read().get(key);
    },
    set(_, key, value) {
      members.setItem(key, value);
      return true;
    },
    deleteProperty(_, key) {
      members.removeItem(key);
      return true;
    },
    has: (_, key) => key in members || read().has(String(key)),
    ownKeys: () => [...read().keys()],
    getOwnPropertyDescriptor(_, key) {
      const value = read().get(String(key));
      return value === undefined ? undefined : { value, writable: true, enumerable: true, configurable: true };
    },
  });
}
