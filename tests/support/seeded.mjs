/** Choices that are the same on every run. */
export function seeded(seed) {
  let state = seed;
  const below = (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
  return { below, pick: (items) => items[below(items.length)] };
}
