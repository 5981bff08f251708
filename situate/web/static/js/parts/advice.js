// What the mode advisor has noticed. It only suggests: a person switches the mode.

import { get } from "../api.js";
import { h, refill } from "../dom.js";
import { may, session } from "../session.js";
import { keepFresh } from "../timing.js";
import { note } from "./badges.js";
import { endMode, switchMode } from "./mode-dialogs.js";
import { toastFailure } from "./toast.js";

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

/** Advice about one part of a wider change must not end it for the rest. */
async function endForgotten(id, scope) {
  const [change] = (await get("modes", { id, state: "in_force" })).items;
  if (!change) throw new Error("That mode change is no longer in force.");
  if (change.scope === scope) endMode(change);
  else switchMode({ scope, mode: session.default_mode, from: change.mode, end: change.end });
}

function adviceNote({ scope, declared, likely, change, message, words }) {
  // A switch to the default mode would be a hold, which later shutdowns above it would skip.
  const [text, onclick] =
    change && likely === session.default_mode
      ? [
          `End ${declared}${scope && ` on ${scope}`}…`,
          () => endForgotten(change, scope).catch(toastFailure),
        ]
      : [`Switch to ${likely}…`, () => switchMode({ scope, mode: likely })];
  return note(
    [
      h("strong", "Check the mode. "),
      message,
      words.length > 0 && h("p.soft", `Telling words: ${words.join(", ")}`),
    ],
    may("operate") &&
      h("button.small", { onclick, "data-key": `advice ${scope}`, "data-change": change }, text),
  );
}
