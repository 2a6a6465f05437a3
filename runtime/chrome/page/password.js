/** Returns whether a password field is "focused", only "shown", or "absent". */
function _password() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  if (focused?.matches("input[type=password i]")) return "focused";
  return [...document.querySelectorAll("input[type=password i]")].some((input) => input.checkVisibility())
    ? "shown"
    : "absent";
}
