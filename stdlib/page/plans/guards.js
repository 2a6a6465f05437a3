// The signs that a plan's selector no longer finds its list, though it finds something.

/** Whether an element is in a menu, a sidebar or a footer. A wrapper that is only named for one holds the heading too. @param {Element} element */
export function isAside(element) {
  const ASIDE =
    "aside, nav, footer, [role=complementary], [role=navigation], [role=contentinfo], [class*=sidebar i], [id*=sidebar i]";
  const around = element.closest(ASIDE);
  return around !== null && !around.matches("html, body, main") && !around.querySelector("h1, main");
}

/**
 * How many elements stand among the items, and are built like them, but are not items. Some of the list has then been
 * given other markup.
 * @type {(rows: Element[], view: import("./view.js").View) => number}
 */
export function countLookalikes(rows, view) {
  const [MAX_DEPTH, SAMPLE_SIZE, MAX_SIBLINGS, MAX_FACTOR] = [3, 9, 400, 2];
  let boxes = rows;
  const parentsOf = (/** @type {Element[]} */ all) => [
    ...new Set(all.flatMap((element) => element.parentElement ?? [])),
  ];
  // Each item may have a wrapper of its own.
  for (let depth = 0; depth < MAX_DEPTH && boxes.length > 1 && parentsOf(boxes).length === boxes.length; depth += 1)
    boxes = parentsOf(boxes);
  const isBox = new Set(boxes);
  const others = parentsOf(boxes).flatMap((parent) => [...parent.children].filter((child) => !isBox.has(child)));
  if (others.length < 2) return 0;
  const measure = (/** @type {Element} */ element) => [
    (element.textContent ?? "").replace(/\s+/g, "").length,
    element.querySelectorAll("*").length,
    element.querySelectorAll("a[href]").length,
  ];
  const measures = boxes.slice(0, SAMPLE_SIZE).map(measure);
  const usual = measures[0].map((_, at) => measures.map((own) => own[at]).sort((a, b) => a - b)[measures.length >> 1]);
  const isAlike = (/** @type {Element} */ element) =>
    measure(element).every((size, at) => size <= usual[at] * MAX_FACTOR && usual[at] <= size * MAX_FACTOR);
  return others.slice(0, MAX_SIBLINGS).filter((element) => !view.isHidden(element) && isAlike(element)).length;
}
