// What has happened before: a kind's notes and episodes, and the rest of its asset's.

import { get } from "../api.js";
import { card, empty, h, refill } from "../dom.js";
import { auditLink, between, dotted, episodeLink, shortTime, time } from "../format.js";
import { actionBadge, modeBadge } from "../parts/badges.js";
import { alarmBlock, noteSubject, priorityBadge } from "../parts/naming.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { watch } from "./watching.js";
import { holder, stateOf, times } from "./wording.js";

const [FIRST, MORE, MOST] = [10, 50, 1000];

export async function pastCards({ episode, kind, asset }, signal) {
  const parts = [h("div"), h("div"), h("div")];
  const levels = priorityChoice({}, "Newest first");
  let limit = FIRST;

  async function load(limited) {
    const [asked, choice] = [limit, levels.read()];
    const read = (filter) => get("history", { ...filter, limit: asked }, limited);
    const [own, around] = await Promise.all([
      read({ kind }),
      read({ asset, not_kind: kind, ...choice }),
    ]);
    // A note has no priority.
    if (choice.priority || choice.sort) around.notes = [];
    return { own, around, asked, choice };
  }

  function draw({ own, around, asked, choice }) {
    const more = (name, ...lists) => {
      if (lists.every((list) => list.length < asked)) return null;
      if (asked === MOST) return h("p.more.soft", h("code", "situate history"), " lists the rest.");
      return h("p.more", h("button.small", { onclick: showOlder, "data-key": name }, "Show older"));
    };
    const rows = (items, nothing) => (items.length ? h("ol.list", items) : empty(null, nothing));
    const others = own.episodes.filter((one) => one.episode !== episode);
    refill(
      parts[0],
      rows(
        own.notes.map((one) => noteRow(one)),
        "Nobody has written a note on this alarm.",
      ),
      more("notes", own.notes),
    );
    refill(
      parts[1],
      rows(others.map(episodeRow), "This is its only episode."),
      more("episodes", own.episodes),
    );
    const nearby = [
      ...around.notes.map((one) => [one.time, noteRow(one, true)]),
      ...around.episodes.map((one) => [one.since, nearbyRow(one)]),
    ];
    if (!choice.sort) nearby.sort(([one], [other]) => Date.parse(other) - Date.parse(one));
    refill(
      parts[2],
      rows(
        nearby.map(([, row]) => row),
        `It has had no other ${choice.priority ? "alarm of that priority" : "alarm or note"}.`,
      ),
      more("nearby", around.notes, around.episodes),
    );
  }

  function showOlder() {
    limit = Math.min(limit + MORE, MOST);
    reload();
  }

  const { reload } = await watch(load, draw, signal);
  const controls = h("div.body.filters", { onchange: reload }, levels.filter, levels.order);
  return [
    card("Notes", "What was found or done about this alarm.", parts[0]),
    card("Other episodes", null, parts[1]),
    card("On this asset", "Its other alarms and notes.", controls, parts[2]),
  ];
}

/** With `placed`, it also says what the note is about and where. */
export function noteRow(note, placed) {
  const { id, text, by, time: when, asset, incident } = note;
  const about = noteSubject(note);
  const link = incident && { href: auditLink({ incident }), "data-key": id };
  const what = about && (link ? h("a", link, about) : about);
  return h(
    "li",
    h("p.written", text),
    h("p.soft", dotted(by, time(when), placed && what, placed && asset)),
  );
}

function episodeRow(one) {
  const { episode, since, last_raised, count, mode, action, ended, priority } = one;
  const raised = count > 1 && `${times(count)} in ${between(since, last_raised)}`;
  return h(
    "li.row",
    actionBadge(action),
    priorityBadge(priority),
    h("a", { href: episodeLink(episode), "data-key": `own ${episode}` }, shortTime(since)),
    modeBadge(mode),
    h("span.soft", dotted(raised, !ended && stateOf(one))),
    holder(one),
  );
}

function nearbyRow(one) {
  const { episode, since, count, action } = one;
  const link = { href: episodeLink(episode), "data-key": `near ${episode}` };
  return h("li.held", alarmBlock(one, link, time(since), times(count)), actionBadge(action));
}
