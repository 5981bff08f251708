// The review queue: one report at a time, one key for each label, and undo.

import { get, query } from "../api.js";
import { card, empty, fill, h, heading, isTyping, refill } from "../dom.js";
import { auditLink, confidence, count, dotted } from "../format.js";
import { bindKeys } from "../keys.js";
import { undoing } from "../kinds/ending.js";
import { formFor } from "../kinds/form.js";
import { bindLabelKeys, labelChoices } from "../parts/labelling.js";
import { alarmTitle, alarmWords } from "../parts/naming.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { toast, toastFailure } from "../parts/toast.js";
import { briefReason } from "../parts/words.js";
import { giveAnswer } from "../review/answering.js";
import { mislabelledCard } from "../review/mislabelled.js";
import { overtaken, Queue } from "../review/queue.js";
import { isUnsaved, watchSaving } from "../review/saving.js";
import { may } from "../session.js";
import { keepFresh } from "../timing.js";
import { ask } from "../writes.js";
import { missRateCard } from "./miss-rate.js";
import { reviewCard } from "./review-card.js";

const LISTED = 8;

export async function reviewPage({ priority, sort }, signal) {
  // Fixed for the visit, so that a key never changes its meaning under someone's fingers.
  const labels = labelChoices();
  const [current, upNext, missRate] = [h("div"), h("div"), h("div")];
  const undoButton = h("button", { onclick: () => undo(), disabled: true }, "Undo", h("kbd", "u"));
  const [queue, history] = [new Queue(), []];
  // What has been typed for each incident, which outlasts a redrawing and a refused answer.
  const notes = new Map();
  let [drawn, alike, loaded] = [null, [], false];

  function draw() {
    const item = queue.shown;
    undoButton.disabled = history.length === 0;
    // Shift labels the reports that are on the card, and none that arrived or changed since.
    const listed = item === drawn ? alike.filter(isStillQueued) : item && queue.alike(item);
    if (!item) fill(current, allDone(priority));
    else if (item !== drawn || listed.length !== alike.length) {
      const actions = {
        answer: (label, all) => answer(all ? listed : [item], label),
        pass,
        always,
      };
      fill(current, reviewCard(item, listed, labels, actions, notes));
    }
    [drawn, alike] = [item, listed ?? []];
    refill(upNext, queue.items.length > 1 && queueCard(queue.items, queue.at, select));
  }

  const isStillQueued = (item) => queue.items.some((other) => isSame(item, other));

  function select(index) {
    queue.select(index);
    draw();
  }

  function pass() {
    queue.remove([queue.shown]);
    draw();
    reload();
  }

  const withNote = (item) => ({ ...item, note: notes.get(item.decision.incident)?.trim() });

  async function answer(group, label) {
    const given = { ...giveAnswer(group.map(withNote), label), group };
    history.push(given);
    queue.answered(group);
    draw();
    const results = await given.saved.catch((error) =>
      group.map(() => ({ problem: error.message })),
    );
    const outcomes = group.map((item, index) => ({ ...results[index], item }));
    const clashes = outcomes.filter(({ status }) => status === "conflict");
    const failures = outcomes.filter(({ status, problem }) => problem && status !== "conflict");
    given.group = outcomes.filter(({ problem }) => !problem).map(({ item }) => item);
    for (const { decision } of given.group) notes.delete(decision.incident);
    if (given.group.length) toast(`Labelled ${count(given.group.length, "report")} “${label}”.`);
    else if (history.includes(given)) history.splice(history.indexOf(given), 1);
    tellOf(signal.aborted ? [...failures, ...clashes] : failures, label);
    if (!given.undone) queue.putNext(failures.map(({ item }) => item));
    const again = clashes.map((one) => overtaken(one.item, one, label));
    // A card that someone is writing on is not taken from under them.
    if (again.length && isTyping()) queue.putNext(again);
    else if (again.length) queue.show(again);
    draw();
  }

  function always(label) {
    const item = drawn;
    // The next list from the server leaves out all the reports that the ruling answers.
    const saved = (rulings) => {
      history.push({ group: [item], undo: undoing(rulings), undoneText: "Took back the ruling." });
      queue.remove(queue.items.filter(({ decision }) => decision.kind === item.decision.kind));
      draw();
    };
    if (item && !item.spot_check)
      formFor(item.decision, { deed: "rule", label, saved }).catch(toastFailure);
  }

  async function undo() {
    const given = history.pop();
    if (!given) return;
    // The report comes back at once, so that the next key is about it.
    given.undone = true;
    queue.show(given.group);
    draw();
    try {
      const results = await given.undo();
      const kept = results.filter(({ problem }) => problem);
      for (const { problem } of kept) toastFailure(new Error(`Undo: ${problem}`));
      const done = results.length - kept.length;
      if (done) toast(given.undoneText ?? `Took back the label of ${count(done, "report")}.`);
    } catch (error) {
      history.push(given);
      toastFailure(new Error(`Undo: ${error.message}`));
      draw();
    }
  }

  async function load() {
    const [isCurrent, item] = [watchSaving(), queue.shown];
    const lists = await get("review", { priority, sort }, signal);
    const gone = item && ![...lists.items, ...lists.spot_checks].some((one) => isSame(item, one));
    const state = gone && (await get("answers", { id: item.decision.incident }, signal));
    return { lists, item, state, isCurrent };
  }

  function merge({ lists, item, state, isCurrent }) {
    const drawMore = () => ask("spot-checks").then(reload, toastFailure);
    refill(missRate, missRateCard(lists.miss_rate, lists.spot_checks.length, drawMore));
    // Lists that were read while an answer was being saved may be from before it or after it.
    if (loaded && !isCurrent()) return;
    if (state && item === queue.shown && state.seen !== item.seen)
      queue.items[queue.at] = overtaken(item, state);
    const isOpen = ({ decision }) => loaded || !isUnsaved(decision.incident);
    // Spot checks are of every priority, so they wait for the whole queue.
    queue.merge(lists.items.filter(isOpen), priority ? [] : lists.spot_checks.filter(isOpen));
    loaded = true;
    draw();
  }

  // A card that has changed under its reader takes no digit, so it cannot be labelled unread.
  const byKey = (label, all) => drawn && !drawn.was && answer(all ? alike : [drawn], label);
  if (may("operate")) {
    // The queue must show even if no spot checks can be drawn.
    await ask("spot-checks").catch(toastFailure);
    bindLabelKeys(labels, byKey, signal);
    bindKeys({ w: () => always() }, signal);
  }
  const reload = await keepFresh(load, merge, signal, 5);
  bindKeys(
    {
      j: () => select(queue.at + 1),
      k: () => select(queue.at - 1),
      u: (key) => key.repeat || undo(),
      a: () => drawn && (location.hash = auditLink(drawn.decision)),
    },
    signal,
  );
  const levels = priorityChoice({ priority, sort }, "Least certain first");
  const onchange = () => (location.hash = `#/review${query(levels.read())}`);
  return h(
    "div.stack",
    heading(
      "Review",
      "Each answer becomes a case at once.",
      h("div.filters", { onchange }, levels.filter, levels.order),
      may("operate") && undoButton,
    ),
    h(
      "div.columns",
      h("div.stack", current, upNext),
      h("div.stack", missRate, mislabelledCard(signal)),
    ),
  );
}

const isSame = (one, other) => one.decision.id === other.decision.id && one.seen === other.seen;

function tellOf(failures, label) {
  if (!failures.length) return;
  const [{ item, problem }] = failures;
  const more = failures.length > 1 ? ` and ${failures.length - 1} more` : "";
  toastFailure(new Error(`“${label}” for “${alarmWords(item.decision)}”${more}: ${problem}`));
}

function allDone(priority) {
  if (priority) return h("div.card", empty("Nothing of that priority to review"));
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
    const what = h("span", h("span.clamp", alarmTitle(decision)), h("span.soft", about));
    return h("li", h("button", attributes, what, h("span.soft.number", sure || null)));
  });
  return card("Queue", null, h("ol.list.queue", rows));
}
