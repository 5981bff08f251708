// @ts-check
// What a person can do about an episode. The list and the episode's own page offer the same.

import { h } from "../dom.js";
import { auditLink } from "../format.js";
import { withName } from "../frame.js";
import { icon } from "../icons.js";
import { formFor } from "../kinds/form.js";
import { guidanceForm } from "../kinds/guidance.js";
import { toastFailure } from "../parts/toast.js";
import { may, userName } from "../session.js";
import { acknowledge } from "./acknowledging.js";
import { clearForm, noteForm } from "./forms.js";

const isMine = ({ acknowledged }) => acknowledged && acknowledged.by === userName();
const isTheirs = (alarm) => alarm.acknowledged && !isMine(alarm);
const take = (alarm) => acknowledge([alarm]);
const giveBack = (alarm) => acknowledge([alarm], true);

// Each has its words, when it is on offer, and what it does. A colleague's acknowledgement is
// changed by other buttons than one's own, so a press that comes just after theirs cannot undo it.
const DEEDS = {
  ack: ["Acknowledge", (alarm) => alarm.listed && !alarm.acknowledged, take],
  undo: ["Undo", isMine, giveBack],
  note: ["Add a note…", () => true, noteForm],
  shelve: ["Shelve…", () => true, (alarm) => formFor(alarm, { deed: "shelve" })],
  rule: ["Rule…", () => true, (alarm) => formFor(alarm, { deed: "rule" })],
  broken: ["Broken…", () => true, (alarm) => formFor(alarm, { deed: "broken" })],
  guidance: ["Guidance…", () => true, guidanceForm],
  clear: ["Clear…", (alarm) => alarm.open, clearForm],
  over: ["Take over", isTheirs, take],
  release: ["Give back", isTheirs, giveBack],
};
const FIRST = ["ack", "undo"];
export const DEED_KEYS = { a: "ack", u: "undo", n: "note", s: "shelve", w: "rule", b: "broken" };

const isOffered = (deed, alarm) => may("operate") && Boolean(DEEDS[deed][1](alarm));

/** `redraw` is called as a save begins, and `reload` is awaited before it counts as over. */
export function deeds(redraw, reload) {
  const saving = new Map();

  function act(deed, alarm) {
    if (!alarm || !isOffered(deed, alarm) || saving.has(alarm.episode)) return;
    const run = DEEDS[deed][2];
    withName(async () => {
      if (run !== take && run !== giveBack) return run(alarm)?.catch(toastFailure);
      saving.set(alarm.episode, deed);
      redraw();
      await run(alarm).catch(toastFailure);
      await reload();
      saving.delete(alarm.episode);
      redraw();
    });
  }

  function button(deed, { episode }) {
    const isFirst = FIRST.includes(deed);
    // Acknowledge and Undo share a key, so that the focus passes from one to the other.
    const key = `${isFirst ? "first" : deed} ${episode}`;
    const attributes = { "data-deed": deed, "data-key": key };
    if (saving.get(episode) === deed)
      return h("button.small", { "data-key": key, "aria-disabled": "true" }, "Saving…");
    const tag = deed === "ack" ? "button.small.take" : "button.small";
    return h(tag, attributes, deed === "ack" && icon("check"), DEEDS[deed][0]);
  }

  function first(alarm) {
    const deed = FIRST.find((one) => one === saving.get(alarm.episode));
    const offered = deed ?? FIRST.find((one) => isOffered(one, alarm));
    return offered && button(offered, alarm);
  }

  const others = (alarm) => [
    Object.keys(DEEDS)
      .filter((deed) => !FIRST.includes(deed) && isOffered(deed, alarm))
      .map((deed) => button(deed, alarm)),
    h("a.soft", { href: auditLink(alarm), "data-key": `audit ${alarm.episode}` }, "Audit page"),
  ];

  return { act, first, others };
}

/** The deed that a click asks for. A double click must not acknowledge and then undo. */
export const deedOf = ({ target, detail }) =>
  detail > 1 ? undefined : target.closest("[data-deed]")?.dataset.deed;

/** Nor must Enter, if it is held down. */
export const ignoreHeldEnter = (event) =>
  event.repeat && event.key === "Enter" && event.preventDefault();
