// The open episodes, each with its buttons.

import { h, refillRows } from "../dom.js";
import { dotted, episodeLink } from "../format.js";
import { icon } from "../icons.js";
import { bindKeys } from "../keys.js";
import { modeBadge } from "../parts/badges.js";
import { alarmTitle } from "../parts/naming.js";
import { toastNote } from "../parts/toast.js";
import { released } from "../timing.js";
import { DEED_KEYS, deedOf, deeds, ignoreHeldEnter } from "./deeds.js";
import { steadyOrder } from "./steady.js";
import { age, holder, lastTime, severity, stateOf, times } from "./wording.js";

/** Give `show` each answer of the server. `reset` drops the rows, as when the filters change. */
export function alarmList(reload, signal) {
  const element = h("ol.list.alarms", { "aria-label": "Open alarms", onclick });
  element.addEventListener("keydown", ignoreHeldEnter);
  let [shown, fresh, unfolded] = [[], [], null];
  const { arrange, hasSlipped } = steadyOrder(element, () => released.then(draw), signal);
  const offer = deeds(draw, reload);

  const alarmAt = (target) =>
    shown.find(({ episode, gone }) => !gone && episode === numberOf(target));

  function onclick(event) {
    const [deed, alarm] = [deedOf(event), alarmAt(event.target)];
    if (!deed || !alarm) return;
    if (hasSlipped(alarm)) return toastNote("The list moved as you tapped, so nothing was done.");
    if (deed !== "more") return offer.act(deed, alarm);
    unfolded = unfolded === alarm.episode ? null : alarm.episode;
    draw();
  }

  function draw() {
    const focused = element.contains(document.activeElement) && numberOf(document.activeElement);
    shown = arrange(shown, fresh);
    refillRows(
      element,
      shown.map((one) => alarmRow(one, offer, one.episode === unfolded)),
    );
    // The button that had the focus may be gone, and the keys must stay with its row.
    if (focused && !element.contains(document.activeElement))
      element.querySelector(`[data-episode="${focused}"]`)?.focus({ preventScroll: true });
  }

  function move(by) {
    const at = shown.findIndex(({ episode }) => episode === numberOf(document.activeElement));
    element.children[at < 0 ? 0 : at + by]?.focus();
  }

  bindKeys({ j: () => move(1), k: () => move(-1) }, signal);
  for (const [key, deed] of Object.entries(DEED_KEYS))
    bindKeys({ [key]: ({ repeat, target }) => repeat || offer.act(deed, alarmAt(target)) }, signal);

  function show(items) {
    fresh = items;
    draw();
  }

  function reset() {
    shown = [];
    show([]);
  }

  return { element, show, reset };
}

const numberOf = (target) => Number(target.closest("[data-episode]")?.dataset.episode);

function alarmRow(alarm, offer, isUnfolded) {
  const { episode, asset, mode, action, count, open, acknowledged, gone } = alarm;
  const address = { href: episodeLink(episode), "data-key": `open ${episode}` };
  const link = h("a.clamp", address, alarmTitle(alarm));
  const more = {
    "data-deed": "more",
    "data-key": `more ${episode}`,
    "aria-label": "More",
    "aria-expanded": String(isUnfolded),
    title: "Add a note, shelve, rule, clear or audit",
  };
  const state = h(open ? "span.active" : "span", stateOf(alarm));
  const buttons = [offer.first(alarm), h("button.small.plain", more, icon("more"))];
  return h(
    ["li.alarm", action, acknowledged && "taken", gone && "gone"].filter(Boolean).join("."),
    { tabindex: -1, "data-episode": episode, "data-key": `row ${episode}` },
    h("div.severity", severity(alarm)),
    h("div.what", link, h("div.row.soft", h("span", asset), modeBadge(mode))),
    h("div.spell.number", h("p", dotted(age(alarm), times(count))), h("p.soft", state)),
    h("div.deeds", gone ? h("span.soft", "Off this list") : [holder(alarm), buttons]),
    lastTime(alarm),
    isUnfolded && h("div.row.others", { inert: gone }, offer.others(alarm)),
  );
}
