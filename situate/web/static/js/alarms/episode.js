// One episode, where a message's link lands, with the past of its kind and of its asset.

import { get } from "../api.js";
import { facts, h, refill } from "../dom.js";
import { between, dotted, episodeLink, time, upsetLink } from "../format.js";
import { bindKeys } from "../keys.js";
import { guidanceLine } from "../kinds/guidance.js";
import { rulingsCard } from "../kinds/rulings.js";
import { kindLink } from "../kinds/wording.js";
import { modeBadge, note } from "../parts/badges.js";
import { alarmTitle } from "../parts/naming.js";
import { DEED_KEYS, deedOf, deeds, ignoreHeldEnter } from "./actions.js";
import { pastCards } from "./past.js";
import { watch } from "./watching.js";
import { holder, lastTime, nameOf, severity, stateOf, times } from "./wording.js";

export async function episodePage({ id }, signal) {
  const onclick = (event) => deedOf(event) && offer.act(deedOf(event), alarm);
  const [notice, body] = [h("div.stack"), h("div.body.stack", { onclick })];
  body.addEventListener("keydown", ignoreHeldEnter);
  const offer = deeds(draw, () => reload());
  let alarm;

  function draw(fresh = alarm) {
    alarm = fresh;
    refill(notice, overNote(alarm));
    refill(body, summary(alarm, offer));
  }

  const load = (limited) => get("alarm", { episode: id }, limited);
  const { reload, warning } = await watch(load, draw, signal);
  const [[notes, episodes, nearby], rulings] = await Promise.all([
    pastCards(alarm, signal),
    rulingsCard(alarm.kind, signal),
  ]);
  for (const [key, deed] of Object.entries(DEED_KEYS))
    bindKeys({ [key]: ({ repeat }) => repeat || offer.act(deed, alarm) }, signal);
  return h(
    "div.stack.episode",
    h("p", h("a.soft", { href: "#/alarms" }, "All open alarms")),
    warning,
    notice,
    h("section.card", { "aria-label": "Episode" }, body),
    h("div.columns", h("div.stack", notes, episodes), h("div.stack.side", nearby, rulings)),
  );
}

function overNote({ ended, expected, listed, later }) {
  const onward =
    later && h("a", { href: episodeLink(later), "data-key": "later" }, "Open the latest");
  const again = later && " The alarm has been raised again since.";
  if (expected)
    return note(
      ["A mode, a ruling, a shelving or a defect has turned this episode quiet.", again],
      onward,
    );
  if (ended && !listed) return note(["This episode ended at ", time(ended), ".", again], onward);
  return later && note(again, onward);
}

function summary(alarm, offer) {
  const { text, asset, mode, kind, since, last_raised, count, acknowledged, listed, open } = alarm;
  const nobody = listed && "Nobody yet";
  const who = acknowledged && [nameOf(acknowledged), ", since ", time(acknowledged.time)];
  return [
    h("div.row", severity(alarm), modeBadge(mode), h("span.soft", asset)),
    h(text.length > 160 ? "h1.report.long" : "h1.report", alarmTitle(alarm)),
    facts([
      ["Began", dotted(time(since), listed && `${between(since)} ago`)],
      ["Raised", dotted(times(count), count > 1 && ["last at ", time(last_raised)])],
      ["State", h(open ? "span.active" : "span", stateOf(alarm))],
      [
        "Part of",
        alarm.part_of &&
          h("a", { href: upsetLink(alarm.part_of), "data-key": "upset" }, "an upset"),
      ],
      ["Who has it", who || holder(alarm) || nobody || null],
    ]),
    alarm.worse && h("p.failure", `It is ${alarm.worse}.`),
    guidanceLine(alarm),
    lastTime(alarm, true),
    h(
      "div.row",
      offer.first(alarm),
      offer.others(alarm),
      h("a.soft", { href: kindLink(kind), "data-key": "kind" }, "Its kind"),
    ),
  ];
}
