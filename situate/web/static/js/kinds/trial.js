// Shows what rulings would have done to the stored history, and would do to open incidents.

import { fill, h } from "../dom.js";
import { count, figure } from "../format.js";
import { icon } from "../icons.js";
import { actionBadge } from "../parts/badges.js";
import { alarmBlock } from "../parts/naming.js";
import { ask, resultsOf } from "../writes.js";

const LEFT_ALONE = {
  other_mode: "raised in another mode",
  other_ruling: "decided by another ruling",
  rule: "kept loud by a never-quiet rule",
  conflict: "kept loud by an id that was used twice",
  novel: "kept loud for being worse than usual",
};

/**
 * `build()` gives the events, or null while the form is incomplete. `showLimits` is given a map
 * from each kind to what its answer would cover.
 */
export function trialBox(build, showLimits) {
  const box = h("section.preview.stack.tight", { "aria-label": "Preview", "aria-live": "polite" });
  let [timer, turn, shown] = [0, 0, null];

  async function load() {
    clearTimeout(timer);
    const [mine, events] = [++turn, build()];
    let [found, content] = [null, h("p.soft", "Fill in the form to see what would change.")];
    try {
      found = events && (await foresee(events));
      if (found) content = describe(found);
    } catch (error) {
      content = h("p.failure", error.message);
    }
    if (mine !== turn) return;
    shown = found;
    showLimits(found?.bounds ?? new Map());
    fill(box, content).setAttribute("aria-busy", "false");
  }

  function refresh() {
    box.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(load, turn++ ? 300 : 0);
    shown = null;
  }

  /**
   * Fails unless the preview is of the form as it stands, and its warnings have been on show.
   * Gives what each kind's answer was shown to cover.
   */
  async function requireRead() {
    if (shown) return shown.bounds;
    await load();
    if (!shown) throw new Error("Not saved, because there is no preview of it yet. Try again.");
    if (shown.notes.length || shown.open.changed)
      throw new Error("Not saved yet. Read the preview, then confirm again.");
    return shown.bounds;
  }

  fill(box, h("p.soft", "Working out what would change…"));
  return { box, refresh, requireRead };
}

async function foresee(events) {
  const answers = events.filter(({ type }) => !["mode", "retract"].includes(type));
  const [{ items, messages_saved: saved }, open] = await Promise.all([
    ask("rulings/trial", answers),
    ask("preview", events),
  ]);
  const sum = (of) => items.reduce((total, item) => total + (of(item) ?? 0), 0);
  const names = ["silenced", "raised", ...Object.keys(LEFT_ALONE)];
  const effects = Object.fromEntries(names.map((name) => [name, sum((one) => one.effects[name])]));
  const [alerts, loud] = [sum((one) => one.were_alerts), sum((one) => one.labelled_loud)];
  const notes = [
    loud > 0 && `It would have silenced ${count(loud, "alarm")} labelled as needing attention.`,
    alerts > 0 && `It would have silenced ${count(alerts, "alert")}.`,
    effects.rule > 0 && "A never-quiet rule outranks it, so some alarms stay loud.",
    ...open.warnings,
  ];
  const problems = new Set(resultsOf(events, open).map(({ problem }) => problem));
  return {
    effects,
    saved,
    open,
    bounds: new Map(
      answers.flatMap((one) => one.kinds ?? [one.kind]).map((kind, at) => [kind, items[at]]),
    ),
    incidents: sum((one) => one.incidents),
    problems: [...problems].filter(Boolean),
    notes: notes.filter(Boolean),
  };
}

function describe({ effects, saved, incidents, notes, problems, open: { items, changed } }) {
  const tried = Object.values(effects).reduce((total, one) => total + one);
  const deeds = [
    (effects.silenced || !effects.raised) && `silenced ${figure(effects.silenced)}`,
    effects.raised && `made an alert of ${figure(effects.raised)}`,
  ];
  const among = `${tried < incidents ? "the newest " : ""}${count(tried, "stored alarm")}`;
  const others = Object.entries(LEFT_ALONE)
    .filter(([name]) => effects[name])
    .map(([name, why]) => `${figure(effects[name])} ${why}`);
  return [
    problems.map((problem) => h("p.failure", problem)),
    h("h3", `It would have ${deeds.filter(Boolean).join(" and ")} of ${among}.`),
    effects.silenced > 0 && h("p", `That would have saved ${count(saved, "message")}.`),
    others.length > 0 && h("p.soft", `The rest: ${others.join(", ")}.`),
    notes.map((note) => h("p.remark", h("strong", "Note: "), note)),
    changeList(items, changed),
  ];
}

export function changeList(items, changed) {
  const rows = items.map(({ before, after }) =>
    h(
      "li",
      actionBadge(before),
      icon("arrow"),
      h("span.unseen", "becomes"),
      actionBadge(after.action),
      alarmBlock(after),
    ),
  );
  return [
    h("h3", `${changed ? count(changed, "open incident") : "No open incident"} would change.`),
    changed > 0 && h("ul", { tabindex: 0, "aria-label": "Incidents that would change" }, rows),
    changed > items.length && h("p.soft", `And ${changed - items.length} more.`),
  ];
}
