// Short messages at the foot of the screen. Good news never pushes out bad.

import { h } from "../dom.js";

const MOST_NOTES = 3;
const toasts = () => document.getElementById("toasts");
const ofKind = (kind) => [...toasts().querySelectorAll(`.${kind}`)];

function show(kind, content, ...more) {
  const element = h(`div.toast.row.${kind}`, h("span", content), more);
  for (const old of ofKind(kind))
    if (old.firstChild.textContent === element.firstChild.textContent) old.remove();
  toasts().append(element);
  element.scrollIntoView({ block: "nearest" });
  return element;
}

function dismiss() {
  const onclick = ({ currentTarget }) => currentTarget.parentElement.remove();
  return h("button.small", { onclick }, "Dismiss");
}

const fade = (element, seconds) => setTimeout(() => element.remove(), seconds * 1000);

/** A confirmation, which replaces the one before it. */
export function toast(...content) {
  for (const old of ofKind("done")) old.remove();
  fade(show("done", content), 8);
}

/** A confirmation with a button that takes the deed back. */
export function toastUndo(text, undo) {
  for (const old of ofKind("done")) old.remove();
  const onclick = () => {
    element.remove();
    undo();
  };
  const element = show("done", h("span.clamp", text), h("button.small", { onclick }, "Undo"));
  fade(element, 15);
}

/** Something that its reader may not expect. One that `stays` waits to be dismissed. */
export function toastNote(text, stays = false) {
  const element = show("noted", text, dismiss());
  if (!stays) fade(element, 60);
  for (const old of ofKind("noted").slice(0, -MOST_NOTES)) old.remove();
}

/** A failure stays until it is dismissed. */
export const toastFailure = (error) =>
  void show("failed", `That did not work. ${error.message}`, dismiss());

/** What is still going on. It stays until this is called with nothing. */
export function toastBusy(text) {
  for (const old of ofKind("busy")) old.remove();
  if (text) show("busy", text);
}
