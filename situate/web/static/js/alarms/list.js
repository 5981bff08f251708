// The open episodes, each with its buttons.

import { h, refill, refillRows } from "../dom.js";
import { dotted, episodeLink } from "../format.js";
import { icon } from "../icons.js";
import { bindKeys } from "../keys.js";
import { guidanceLine } from "../kinds/guidance.js";
import { modeBadge } from "../parts/badges.js";
import { alarmTitle } from "../parts/naming.js";
import { toastNote } from "../parts/toast.js";
import { released } from "../timing.js";
import { DEED_KEYS, deedOf, deeds, ignoreHeldEnter } from "./actions.js";
import { steadyOrder } from "./steady.js";
import { upsetRow } from "./upset-row.js";
import { age, holder, isDanger, keyOf, lastTime, severity, stateOf, times } from "./wording.js";

/**
 * Give `show` each answer of the server. `reset` drops the rows, as when the filters change.
 * `upsets` has the ids of those that are `open`, and what to call to `acknowledge` one.
 */
export function alarmList(reload, upsets, signal) {
  const dangers = h("div.new-dangers", { role: "alert" });
  const element = h("ol.list.alarms", { "aria-label": "Open alarms", onclick });
  element.addEventListener("keydown", ignoreHeldEnter);
  let [shown, fresh, unfolded] = [[], [], null];
  const { arrange, hasSlipped, release } = steadyOrder(element, () => released.then(draw), signal);
  const offer = deeds(draw, reload);

  const alarmAt = (target) => shown.find((one) => !one.gone && keyOf(one) === numberOf(target));

  function onclick(event) {
    const [deed, alarm] = [deedOf(event), alarmAt(event.target)];
    if (!deed || !alarm) return;
    if (hasSlipped(alarm)) return toastNote("The list moved as you tapped, so nothing was done.");
    if (deed !== "more") return act(deed, alarm);
    unfolded = unfolded === alarm.episode ? null : alarm.episode;
    draw();
  }

  function act(deed, row) {
    if (!row?.upset) return offer.act(deed, row);
    const id = keyOf(row);
    if (deed === "upset" || deed === "ack") upsets.acknowledge(id);
    if (deed !== "unfold") return;
    if (!upsets.open.delete(id)) upsets.open.add(id);
    reload().then(release).then(draw);
  }

  function draw() {
    const focused = element.contains(document.activeElement) && numberOf(document.activeElement);
    shown = arrange(shown, fresh);
    refillRows(
      element,
      shown.map((one) =>
        one.upset
          ? upsetRow(one, upsets.open.has(keyOf(one)))
          : alarmRow(one, offer, one.episode === unfolded),
      ),
    );
    const late = shown.filter((one) => one.late && !one.gone && !one.acknowledged && isDanger(one));
    refill(
      dangers,
      late
        .slice(0, 3)
        .map((one) =>
          h("a", { href: episodeLink(one.episode) }, "New: ", alarmTitle(one), ` · ${one.asset}`),
        ),
    );
    // The button that had the focus may be gone, and the keys must stay with its row.
    if (focused && !element.contains(document.activeElement))
      element.querySelector(`[data-episode="${focused}"]`)?.focus({ preventScroll: true });
  }

  function move(by) {
    const at = shown.findIndex((one) => keyOf(one) === numberOf(document.activeElement));
    element.children[at < 0 ? 0 : at + by]?.focus();
  }

  bindKeys({ j: () => move(1), k: () => move(-1) }, signal);
  for (const [key, deed] of Object.entries(DEED_KEYS))
    bindKeys({ [key]: ({ repeat, target }) => repeat || act(deed, alarmAt(target)) }, signal);

  function show(items) {
    fresh = items;
    draw();
  }

  function reset() {
    shown = [];
    show([]);
  }

  return { element: [dangers, element], show, reset };
}

const numberOf = (target) => target.closest("[data-episode]")?.dataset.episode;

function alarmRow(alarm, offer, isUnfolded) {
  const { episode, asset, mode, action, count, open, acknowledged, gone } = alarm;
  const address = { href: episodeLink(episode), "data-key": `open ${episode}` };
  const link = h("a.clamp", address, alarmTitle(alarm));
  const more = {
    "data-deed": "more",
    "data-key": `more ${episode}`,
    "aria-label": "More",
    "aria-expanded": String(isUnfolded),
    title: "Add a note, shelve, rule, open a defect, clear or audit",
  };
  const state = h(open ? "span.active" : "span", stateOf(alarm));
  const buttons = [offer.first(alarm), h("button.small.plain", more, icon("more"))];
  return h(
    ["li.alarm", action, acknowledged && "taken", gone && "gone", alarm.member && "member"]
      .filter(Boolean)
      .join("."),
    { tabindex: -1, "data-episode": episode, "data-key": `row ${episode}` },
    h("div.severity", severity(alarm)),
    h("div.what", link, h("div.row.soft", h("span", asset), modeBadge(mode))),
    h("div.spell.number", h("p", dotted(age(alarm), times(count))), h("p.soft", state)),
    h("div.deeds", gone ? h("span.soft", "Off this list") : [holder(alarm), buttons]),
    alarm.worse && h("p.guidance.failure", `It is ${alarm.worse}.`),
    guidanceLine(alarm),
    lastTime(alarm),
    isUnfolded && h("div.row.others", { inert: gone }, offer.others(alarm)),
  );
}
