/**
 * Returns the contents of local storage, after replacing them with `items` if that is given.
 * @param {Record<string, string> | null} items
 */
function _storage(items) {
  if (items) localStorage.clear();
  for (const [key, value] of Object.entries(items ?? {})) localStorage.setItem(key, value);
  const keys = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? "");
  return Object.fromEntries(keys.map((key) => [key, localStorage.getItem(key)]));
}
