// The review queue: one report at a time, one key for each label, and undo.

import { get, post } from "../api.js";
import { card, empty, fill, h, heading, refill } from "../dom.js";
import { auditLink, confidence, count, dotted } from "../format.js";
import { bindKeys } from "../keys.js";
import {
  bindLabelKeys,
  caseId,
  labelChoices,
  retractLabels,
  sendLabels,
} from "../parts/labelling.js";
import { toast, toastFailure } from "../parts/toast.js";
import { briefReason } from "../parts/words.js";
import { may } from "../session.js";
import { keepFresh } from "../timing.js";
import { missRateCard } from "./miss-rate.js";
import { reviewCard } from "./review-card.js";

const LISTED = 8;
// One report in this many is a spot check, while a round is open.
const SPOT_EVERY = 4;

export async function reviewPage(_, signal) {
  // Fixed for the visit, so that a key never changes its meaning under someone's fingers.
  const labels = labelChoices();
  const [current, upNext, missRate] = [h("div"), h("div"), h("div")];
  const undoButton = h("button", { onclick: () => undo(), disabled: true }, "Undo", h("kbd", "u"));
  const history = [];
  // Answered here. A list that was read before the answer was stored must not bring them back.
  const answered = new Set();
  let [items, at, shown, sinceSpot] = [[], 0, null, 0];
  let writing = Promise.resolve();

  const alike = (item) =>
    items.filter((other) => other === item || (item.group && other.group === item.group));
  const inTurn = (write) => (writing = writing.then(write));

  function draw() {
    at = Math.max(0, Math.min(at, items.length - 1));
    const item = items[at];
    undoButton.disabled = history.length === 0;
    if (item !== shown || !item) {
      // Shift labels the reports that are on the card, and none that arrived since.
      if (item) item.alike = alike(item);
      fill(current, item ? reviewCard(item, labels, answer) : allDone());
      shown = item;
    }
    refill(upNext, items.length > 1 && queueCard(items, at, select));
  }

  function select(index) {
    at = index;
    draw();
  }

  function restore(group) {
    for (const item of group) answered.delete(item.decision.id);
    const ids = new Set(group.map((item) => item.decision.id));
    items = [...group, ...items.filter((item) => !ids.has(item.decision.id))];
    select(0);
  }

  function answer(label, all) {
    if (!shown) return;
    const group = all ? [...shown.alike] : [shown];
    for (const item of group) answered.add(item.decision.id);
    items = items.filter((item) => !answered.has(item.decision.id));
    history.push(group);
    sinceSpot = shown.spot_check ? 0 : sinceSpot + 1;
    draw();
    inTurn(async () => {
      try {
        await sendLabels(
          group.map((item) => item.decision),
          label,
        );
        toast(`Labelled ${count(group.length, "report")} “${label}”.`);
      } catch (error) {
        if (history.includes(group)) history.splice(history.indexOf(group), 1);
        group.failed = true;
        restore(group);
        toastFailure(error);
      }
    });
  }

  function undo() {
    const group = history.pop();
    if (!group) return;
    inTurn(async () => {
      if (group.failed) return;
      try {
        await retractLabels(group.map((item) => caseId(item.decision)));
        restore(group);
        toast(`Took back the label of ${count(group.length, "report")}.`);
      } catch (error) {
        history.push(group);
        toastFailure(error);
      }
    });
  }

  function merge(queue) {
    // The report on show stays where it is, whatever has arrived: someone is reading it.
    const isOther = ({ decision }) =>
      !answered.has(decision.id) && decision.id !== shown?.decision.id;
    const lead = shown?.spot_check ? SPOT_EVERY - 1 : SPOT_EVERY - 1 - sinceSpot - (shown ? 1 : 0);
    items = queue.items.filter(isOther);
    for (const [index, check] of queue.spot_checks.filter(isOther).entries()) {
      items.splice(Math.max(lead, 0) + index * SPOT_EVERY, 0, { ...check, spot_check: true });
    }
    if (shown) items.splice(at, 0, shown);
    select(items.indexOf(shown));
    const drawMore = () => post("spot-checks").then(reload, toastFailure);
    refill(missRate, missRateCard(queue.miss_rate, queue.spot_checks.length, drawMore));
  }

  if (may("operate")) {
    await post("spot-checks");
    bindLabelKeys(labels, answer, signal);
  }
  const reload = await keepFresh(() => get("review", {}, signal), merge, signal, 5);
  const audit = () => shown && (location.hash = auditLink(shown.decision));
  bindKeys(
    {
      j: () => select(at + 1),
      k: () => select(at - 1),
      u: (key) => key.repeat || undo(),
      a: audit,
    },
    signal,
  );
  return h(
    "div.stack",
    heading(
      "Review",
      "Least certain first. Each answer becomes a case at once.",
      may("operate") && undoButton,
    ),
    h("div.columns", h("div.stack", current, upNext), missRate),
  );
}

function allDone() {
  return h(
    "div.card",
    empty("Nothing to review", "Reports that Situate is unsure about will appear here."),
  );
}

function queueCard(items, at, select) {
  const first = Math.max(0, at - LISTED + 3);
  const rows = items.slice(first, first + LISTED).map(({ decision, spot_check }, offset) => {
    const index = first + offset;
    const attributes = {
      onclick: () => select(index),
      "aria-current": String(index === at),
      "data-key": decision.id,
    };
    const about = dotted(
      decision.asset,
      decision.mode,
      spot_check ? "spot check" : briefReason(decision),
    );
    const sure = !spot_check && decision.label && `${confidence(decision.confidence)} sure`;
    const what = h("span", h("span.clamp", decision.text), h("span.soft", about));
    return h("li", h("button", attributes, what, h("span.soft.number", sure || null)));
  });
  return card("Queue", null, h("ol.list.queue", rows));
}
