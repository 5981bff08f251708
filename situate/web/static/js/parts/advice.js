// What the mode advisor has noticed. It only suggests: a person switches the mode.

import { get } from "../api.js";
import { h, refill } from "../dom.js";
import { may } from "../session.js";
import { keepFresh } from "../timing.js";
import { note } from "./badges.js";
import { switchMode } from "./mode-dialogs.js";

const SHOWN = 3;

export function adviceNotes(signal) {
  const notes = h("section.stack.tight", { "aria-label": "Mode advisor" });
  const draw = ({ items }) => {
    const more = items.length > SHOWN && h("p.soft", `And ${items.length - SHOWN} more scopes.`);
    refill(notes, items.slice(0, SHOWN).map(adviceNote), more);
  };
  const load = () => get("advice", {}, signal).catch(() => ({ items: [] }));
  // The page does not wait for this: it reads thousands of incidents.
  keepFresh(load, draw, signal, 20);
  return notes;
}

function adviceNote({ scope, likely, message, words }) {
  const onclick = () => switchMode({ scope, mode: likely });
  return note(
    [
      h("strong", "Check the mode. "),
      message,
      words.length > 0 && h("p.soft", `Telling words: ${words.join(", ")}`),
    ],
    may("operate") &&
      h("button.small", { onclick, "data-key": `advice ${scope}` }, `Switch to ${likely}…`),
  );
}
