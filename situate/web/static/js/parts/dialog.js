// A modal form. It stays open, with the reason, if what it sends is refused.

import { fill, h } from "../dom.js";
import { toastFailure } from "./toast.js";

export function openDialog({ title, body, verb, submit }) {
  const failure = h("p.failure", { role: "alert" });
  const confirm = verb && h("button.primary", verb);
  const dismiss = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const opener = document.activeElement?.dataset.key;

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    fill(failure);
    try {
      await submit();
      dialog.close();
    } catch (error) {
      // Someone who closed the form while it was saving must still hear that it failed.
      if (!dialog.open) return toastFailure(new Error(`${title}: ${error.message}`));
      fill(failure, error.message);
      confirm.disabled = false;
      confirm.focus();
    }
  }

  function onclose() {
    dialog.remove();
    // The page goes on refreshing underneath, so the button that opened this may be a new one.
    if (opener) document.querySelector(`[data-key="${CSS.escape(opener)}"]`)?.focus();
  }

  // Enter, held down, must not confirm what the first press was refused.
  const onkeydown = (event) => event.repeat && event.key === "Enter" && event.preventDefault();
  const footer = h("footer.row", dismiss, confirm);
  const form = h("form.stack", { onsubmit, onkeydown }, h("h2", title), body, failure, footer);
  const dialog = h("dialog", { "aria-label": title, onclose }, form);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
