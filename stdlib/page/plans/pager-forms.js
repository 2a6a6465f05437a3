// Pagers that are built of a form's controls, and not of links.
import { directionOf, isPositionName, pageNumberOf } from "./page-numbers.js";
import { childElements } from "./view.js";

/** @import { View } from "./view.js" */

/**
 * Whether a form only asks for another page: it has a field for the position, and none for a person to fill.
 * @param {Element | null} form
 */
export function isPagingForm(form) {
  const fields = [...(form?.querySelectorAll("[name]") ?? [])];
  return (
    fields.some(
      (field) =>
        isPositionName(field.getAttribute("name") ?? "") || /cursor|next/i.test(field.getAttribute("name") ?? ""),
    ) && fields.every((field) => field.matches("button, [type=hidden], [type=submit]"))
  );
}

/**
 * A drop-down menu of page numbers near the list. The next page is an option's address, or else that option, to be chosen.
 * @type {(near: {element: Element}[], view: View) => Partial<import("./pager.js").Pager> | undefined}
 */
export function pagerMenu(near, view) {
  const around = new Set(near.flatMap(({ element }) => [element, element.parentElement ?? element]));
  for (const menu of [...around].flatMap(childElements).filter((element) => element.localName === "select")) {
    const options = [...menu.querySelectorAll("option")];
    const isInOrder = options.every((option, at) => pageNumberOf((option.textContent ?? "").trim()) === at + 1);
    // A quantity and a rating count from 1 too, so something must say that these are pages.
    const names = ["name", "id", "class", "aria-label", "onchange"].map((name) => menu.getAttribute(name) ?? "");
    const words = [
      ...names,
      ...options.slice(0, 2).map((option) => option.outerHTML),
      menu.previousSibling?.textContent ?? "",
    ];
    if (options.length < 2 || !isInOrder || !words.some((text) => isPositionName(text.trim()))) continue;

    const current = view.live
      ? /** @type {HTMLSelectElement} */ (view.original(menu)).selectedIndex
      : Math.max(
          0,
          options.findIndex((option) => option.hasAttribute("selected")),
        );
    const [next, found] = [options[current + 1], { isFirst: current === 0, last: options.length, isSure: true }];
    if (!next) return found;
    const value = next.getAttribute("value") ?? String(current + 2);
    const [name, form] = [menu.getAttribute("name"), menu.closest("form")];
    const url = URL.parse(/^\d+$/.test(value) ? location.href : value, location.href);
    if (/^\d+$/.test(value) && name && form && !/post/i.test(form.getAttribute("method") ?? ""))
      url?.searchParams.set(name, value);
    const leadsOn =
      url && url.host === location.host && url.href !== location.href && directionOf(url.href, location.href);
    return leadsOn ? { ...found, href: url.href } : { ...found, button: next };
  }
  return undefined;
}

/**
 * Clicks a button, or chooses an option of a menu.
 * @param {HTMLElement} control
 */
export function activate(control) {
  if (control.localName !== "option") return control.click();
  /** @type {HTMLOptionElement} */ (control).selected = true;
  for (const type of ["input", "change"]) control.closest("select")?.dispatchEvent(new Event(type, { bubbles: true }));
}
