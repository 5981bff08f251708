// Single-key shortcuts. None fires in a text box or under a dialog.

import { facts, h, typing } from "./dom.js";
import { openDialog } from "./parts/dialog.js";

const PAUSE = 2000;

export function onKey(handle, signal) {
  const listen = (event) => {
    // Someone whose box has just gone is still typing into it, until they pause.
    if (event.timeStamp - typing.lostAt < PAUSE) typing.lostAt = event.timeStamp;
    const inBox =
      typing.lostAt >= event.timeStamp || event.target.closest?.("input, select, textarea");
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    if (inBox || chord || document.querySelector("dialog[open]")) return;
    if (handle(event)) event.preventDefault();
  };
  document.addEventListener("keydown", listen, { signal });
}

/** Binds keys by their character: `{j: next, k: previous}`. */
export function bindKeys(actions, signal) {
  onKey((event) => {
    const action = actions[event.key.toLowerCase()];
    action?.(event);
    return Boolean(action);
  }, signal);
}

/** Moves the focus to the next or the previous link of a list. */
export function step(list, by) {
  const links = [...list.querySelectorAll("a")];
  const at = links.indexOf(document.activeElement);
  links[at < 0 ? 0 : at + by]?.focus();
}

export function showKeys() {
  const keys = [
    ["h", "Home: the alarms"],
    ["l", "Live"],
    ["m", "Modes"],
    ["r", "Review"],
    ["/", "Search"],
    ["j k", "Next and previous, in the alarms, the feed, the review queue and the kinds"],
    ["a n s w", "On an alarm: acknowledge, add a note, shelve, rule"],
    ["b", "Say that an alarm or a kind is broken"],
    ["p", "Pause or resume the feed"],
    ["s", "Switch a mode, on the Modes page"],
    ["1 … 9", "Label the incident on show"],
    ["Shift 1 … 9", "Label it and the reports like it"],
    ["u", "Undo your last label or ruling"],
    ["w", "Rule on the alarm under review"],
    ["a", "Open the audit page, from the review queue"],
    ["x *", "Select a kind, or all of them"],
  ];
  const body = facts(keys.map(([key, does]) => [h("kbd", key), does]));
  openDialog({ title: "Keyboard", body });
}
