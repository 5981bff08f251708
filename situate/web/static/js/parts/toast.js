// One short message at the foot of the screen.

import { fill, h } from "../dom.js";

let timer;

function show(kind, seconds, content) {
  const toasts = document.getElementById("toasts");
  fill(toasts, h(`div.toast.row.${kind}`, content));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toasts), seconds * 1000);
}

export const toast = (...content) => show("done", 8, content);
export const toastFailure = (error) => show("failed", 20, `That did not work. ${error.message}`);
