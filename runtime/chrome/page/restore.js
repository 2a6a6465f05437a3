/**
 * Restores the local storage that a replayed page was recorded with.
 * @param {Record<string, Record<string, string>>} storage The items of each origin.
 */
function _restore(storage) {
  for (const [key, value] of Object.entries(storage[location.origin] ?? {})) {
    if (localStorage.getItem(key) === null) localStorage.setItem(key, value);
  }
}
