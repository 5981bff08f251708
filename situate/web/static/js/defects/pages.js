// @ts-check
// The list of defects, and one defect with the evidence of whether its repair worked.

import { watch } from "../alarms/watching.js";
import { get } from "../api.js";
import { card, empty, facts, h, heading, refill } from "../dom.js";
import { count, defectLink, dotted, figure, fromNow, time } from "../format.js";
import { withName } from "../frame.js";
import { limitsLine } from "../kinds/limits.js";
import { kindLink, signature } from "../kinds/wording.js";
import { alarmBlock } from "../parts/naming.js";
import { findings, proofButton } from "../parts/proof.js";
import { may } from "../session.js";
import { keepFresh } from "../timing.js";
import { changeForm, repairForm, withdrawForm } from "./forms.js";

const STATES = { open: "Open", overdue: "Overdue", closed: "Closed" };
const VERDICTS = { worked: "The repair worked.", failed: "The repair did not work." };

const hours = (number) => `${figure(number, 1)} h`;
const badge = ({ state }) =>
  h(state === "overdue" ? "span.action.alert" : "span.label", STATES[state]);
const verdictOf = ({ verdict, repaired }) =>
  repaired && h("p", h("strong", VERDICTS[verdict] ?? "The repair cannot be judged yet."));

export async function defectsPage(_, signal) {
  const holder = h("section.card", { "aria-label": "Defects" });
  const how = [
    "When an alarm is broken, say so on its page or under ",
    h("a", { href: "#/kinds" }, "Kinds"),
    ".",
  ];
  const draw = ({ items }) =>
    refill(holder, items.length ? h("ol.list", items.map(row)) : empty("No defects", how));
  await keepFresh(() => get("defects", {}, signal), draw, signal, 15);
  return h(
    "div.stack",
    heading("Defects", "Known faults, who is to mend each, and by when."),
    holder,
  );
}

/** @param {Api<"Defect">} one */
function row(one) {
  const { defect, fault, owner, order, due, repaired, alarms, messages_saved: saved } = one;
  return h(
    "li.stack.tight",
    h(
      "div.row",
      badge(one),
      h("a", { href: defectLink(defect), "data-key": defect }, h("strong", fault)),
    ),
    h(
      "p",
      dotted(`With ${owner}`, order && `order ${order}`, [
        repaired ? "repaired " : "due ",
        time(repaired ?? due),
      ]),
    ),
    h(
      "p.soft",
      dotted(
        alarms[0].asset,
        alarms.length > 1 && count(alarms.length, "kind"),
        `${hours(one.hours)} in alarm`,
        `${count(saved, "message")} saved`,
      ),
    ),
    verdictOf(one),
  );
}

export async function defectPage({ id }, signal) {
  const [holder, checks] = [h("div.stack"), findings()];
  let defect;
  // A part that looks the same is not drawn again, so its button must look up the latest state.
  const open = (form) => () => withName(() => form(defect));

  function draw(fresh) {
    defect = fresh ?? defect;
    if (!defect) return;
    const columns = h(
      "div.columns",
      h("div.stack", evidenceCard(defect), alarmsCard(defect)),
      historyCard(defect),
    );
    refill(holder, summary(defect, open), columns);
  }

  const { warning } = await watch(
    (limited) => checks.checked(get("defect", { id }, limited)),
    draw,
    signal,
  );
  return h(
    "div.stack",
    h("p", h("a.soft", { href: "#/defects" }, "All defects")),
    checks.element,
    warning,
    holder,
  );
}

/** @param {Api<"DefectInFull">} defect */
function summary(defect, open) {
  const { fault, owner, order, due, opened, repaired, done, messages_saved: saved } = defect;
  const button = (tag, name, form) => h(tag, { onclick: open(form), "data-key": name }, name);
  const body = h(
    "div.body.stack",
    h("div.row", badge(defect), h("span.soft", "Opened ", time(opened))),
    h("h1.report", fault),
    verdictOf(defect),
    facts([
      ["Owner", owner],
      ["Work order", order],
      repaired ? ["Repaired", time(repaired)] : ["Due", dotted(time(due), fromNow(due))],
      ["What was done", done],
      ["Back in alarm", defect.back && time(defect.back)],
      [
        "While it was open",
        `${hours(defect.hours)} in alarm, and ${count(saved, "message")} saved`,
      ],
    ]),
    may("operate") &&
      !repaired &&
      h(
        "div.row",
        button("button.primary", "Record the repair…", repairForm),
        button("button", "Change…", changeForm),
        button("button", "Withdraw…", withdrawForm),
      ),
  );
  return h("section.card", { "aria-label": "Defect" }, body);
}

/** @param {Api<"DefectInFull">} answer */
function evidenceCard({ before, after }) {
  const said = (seen) =>
    seen &&
    `${count(seen.episodes, "episode")} and ${hours(seen.hours_in_alarm)} in alarm, in ${hours(seen.hours_observed)} of running`;
  const about = "Time in another mode, and days with no alarm at all, are no evidence.";
  const rows = facts([
    [after ? "Before the repair" : "The last 30 logged days", said(before)],
    ["After it", said(after)],
  ]);
  return card("Evidence", about, h("div.body", rows));
}

/** @param {Api<"DefectInFull">} answer */
function alarmsCard({ alarms, state }) {
  const rows = alarms.map((one) =>
    h(
      "li",
      alarmBlock(one, { href: kindLink(one.kind), "data-key": one.kind }),
      state === "open" &&
        (one.quiet_until
          ? [h("p.soft", "Quiet until ", time(one.quiet_until)), limitsLine(one)]
          : h("p.failure", "It stays loud, as it meets a never_quiet rule.")),
      one.guidance && h("p.written", h("strong", "Guidance: "), one.guidance),
    ),
  );
  return card("Its alarms", null, h("ul.list", rows));
}

/** @param {Api<"DefectInFull">} answer */
function historyCard({ history }) {
  const rows = history.map((act, at) => {
    const what = act.kind === "repair" ? "Closed" : at ? "Changed" : "Opened";
    return h(
      "li",
      h("p", what),
      h("p.soft", dotted(signature(act), proofButton("This entry", act.entry))),
    );
  });
  return card("History", null, h("ol.list", rows));
}
