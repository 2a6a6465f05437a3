/**
 * Gives a replayed page the local storage that it was recorded with.
 * @param {Record<string, Record<string, string>>} storage By origin.
 */
function _restore(storage) {
  for (const [key, value] of Object.entries(storage[location.origin] ?? {})) {
    if (localStorage.getItem(key) === null) localStorage.setItem(key, value);
  }
}
