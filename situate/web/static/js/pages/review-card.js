// The report that is being reviewed, and the reports like it.

import { facts, field, h } from "../dom.js";
import { auditLink, count, dotted, time } from "../format.js";
import { kindLink } from "../kinds/wording.js";
import { actionBadge, modeBadge, note } from "../parts/badges.js";
import { deliberately, labelButtons } from "../parts/labelling.js";
import { alarmTitle } from "../parts/naming.js";
import { noteLine } from "../parts/note-box.js";
import { fullReason } from "../parts/words.js";
import { alwaysRow } from "../review/always.js";
import { may } from "../session.js";

const SPOT_CHECK = "It went quiet, and was drawn at random to measure misses. What was it really?";

const pairs = (fields) => Object.entries(fields).map(([name, value]) => [name, String(value)]);

export function reviewCard(item, alike, labels, { answer, pass, always }, notes) {
  const { decision, fields, spot_check, rule, latest_mode } = item;
  const { text, asset, mode, modes } = decision;
  const top = h(
    "div.row",
    spot_check ? h("span.label", "Spot check") : actionBadge(decision.action),
    modeBadge(mode, modes),
    h("span.soft", dotted(asset, time(decision.time))),
  );
  const links = h(
    "div.row",
    h("a.soft", { href: kindLink(decision.kind) }, "Its kind"),
    h("a.soft", { href: auditLink(decision) }, "Audit page"),
  );
  const body = h(
    "div.body.stack",
    h("div.row.apart", top, links),
    h(
      text.length > 160 ? "p.report.long" : "p.report",
      { "aria-live": "polite" },
      alarmTitle(decision),
    ),
    Object.keys(fields).length > 0 && facts(pairs(fields)),
    h("p", spot_check ? SPOT_CHECK : fullReason(decision)),
    rule && h("p", `It meets ${rule}, so it never goes quiet, whatever its label.`),
    latest_mode !== mode && h("p", `It has since been judged again, in ${latest_mode}.`),
    item.was && overtakenNote(item, pass),
    may("operate")
      ? [noteField(decision, notes), labelButtons(labels, answer, !item.was)]
      : h("p.soft", "Labelling needs the operate role."),
    may("operate") && !spot_check && alwaysRow(decision, labels, always),
    may("operate") && alike.length > 1 && alikeBox(alike, labels, answer),
  );
  return h("section.card.current", { "aria-label": "Report to review" }, body);
}

function noteField({ incident }, notes) {
  const input = noteLine({
    value: notes.get(incident),
    "data-key": `note ${incident}`,
    oninput: () => notes.set(incident, input.value),
  });
  return field("Note", input);
}

function overtakenNote({ decision, was, answers, refused }, pass) {
  const standing = answers.at(-1);
  let news = "It has changed since it was first shown.";
  if (decision.mode !== was.mode) news = `Its mode is now ${decision.mode}, not ${was.mode}.`;
  if (standing) news = `${standing.by ?? "Someone"} has already answered “${standing.label}”.`;
  const choice = standing ? "Keep that answer, or choose a label to replace it." : "Read it again.";
  const button = standing ? `Keep “${standing.label}”` : "Go on";
  return note(
    h(
      "p",
      { role: "alert" },
      h("strong", news),
      refused && ` Your answer, “${refused}”, was not saved.`,
      ` ${choice}`,
    ),
    h("button.small", { ...deliberately(pass), "data-key": "pass" }, button),
  );
}

function alikeBox(alike, labels, answer) {
  const buttons = labels.slice(0, 9).map((label, index) =>
    h(
      "button.small",
      {
        ...deliberately(() => answer(label, true)),
        "aria-label": `Label all ${label}`,
        "data-key": `all ${label}`,
      },
      h("kbd", `Shift ${index + 1}`),
      `all ${label}`,
    ),
  );
  const rows = alike.map(({ decision, fields }) => {
    const about = [decision.asset, ...pairs(fields).map((pair) => pair.join(": "))];
    return h("li", alarmTitle(decision), h("span.soft", ` · ${about.join(" · ")}`));
  });
  return h(
    "div.alike.stack.tight",
    h("h3", `${count(alike.length, "report")} in this mode have the same words`),
    h("ul", { tabindex: 0, "aria-label": "Reports with the same words" }, rows),
    h("div.row", buttons),
  );
}
