/** Whether the page asks for a password, and whether one is being typed. */
function _password() {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  if (focused?.matches("input[type=password i]")) return "focused";
  return [...document.querySelectorAll("input[type=password i]")].some((input) => input.checkVisibility())
    ? "shown"
    : "absent";
}
