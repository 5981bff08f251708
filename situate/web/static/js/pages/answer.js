// The label that a person gave to a decision, or the buttons to give one.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { caseLink } from "../format.js";
import { bindKeys } from "../keys.js";
import { labelBadge } from "../parts/badges.js";
import { bindLabelKeys, labelButtons, labelChoices } from "../parts/labelling.js";
import { noteLine } from "../parts/note-box.js";
import { toast, toastFailure } from "../parts/toast.js";
import { giveAnswer, takeBack } from "../review/answering.js";
import { watchSaving } from "../review/saving.js";
import { may, userName } from "../session.js";

/** Call `show` whenever the incident may have changed. */
export function answerRow(decision, signal) {
  const element = h("div.row", { role: "group", "aria-label": "Answer" });
  const labels = labelChoices();
  const note = noteLine({ "data-key": "note" });
  let [state, given, own, saving] = [null, null, null, false];
  let undoUnsaved = null;

  async function save(results, done) {
    saving = true;
    try {
      const [result] = await results;
      if (result.answers) draw(result);
      if (result.problem) throw new Error(result.problem);
      toast(done);
    } catch (error) {
      toastFailure(error);
    }
    saving = false;
  }

  // An answer is changed by taking it back first, and the key for that works only on one
  // given here. So a stray key cannot replace or retract someone else's.
  function answer(label) {
    if (!state || given || saving) return;
    const { saved, undo: undoThis } = giveAnswer(
      [{ decision, seen: state.seen, note: note.value.trim() }],
      label,
    );
    const noteOwn = (results) => {
      if (results[0].problem) return results;
      own = ownAnswer(decision, results[0].answers)?.seen;
      note.value = "";
      return results;
    };
    undoUnsaved = undoThis;
    save(saved.then(noteOwn), `Labelled “${label}”.`).finally(() => (undoUnsaved = null));
  }

  /** An answer that is still being saved is taken back as soon as it has been. */
  function undo() {
    const waiting = undoUnsaved;
    undoUnsaved = null;
    if (waiting)
      save(
        waiting().then(([result = {}]) => [result]),
        "Took back the label.",
      );
    else if (given && !saving) save(takeBack(given), "Took back the label.");
  }

  const isOwn = () => given && given.seen === own;

  function draw(latest) {
    if (latest.seen === state?.seen) return;
    [state, given] = [latest, ownAnswer(decision, latest.answers)];
    if (!given) {
      const others = latest.answers.map(({ revision, label, by }) =>
        h("span.soft", `${by ?? "Someone"} labelled revision ${revision} “${label}”.`),
      );
      const ask = [h("span.soft", "What was it really?"), note, labelButtons(labels, answer)];
      return fill(element, others, may("operate") && ask);
    }
    const verb = isOwn() || (given.by && given.by === userName()) ? "Undo" : "Withdraw";
    fill(
      element,
      h("span.soft", given.by ? `Labelled by ${given.by}` : "Labelled"),
      labelBadge(given.label),
      h("a.soft", { href: caseLink(given.case), "data-key": "case" }, "Its case"),
      may("operate") &&
        h("button.small", { onclick: undo, "data-key": verb }, verb, isOwn() && h("kbd", "u")),
    );
  }

  function show() {
    const isCurrent = watchSaving();
    // The frame reports a server that does not answer.
    get("answers", { id: decision.incident }, signal).then(
      (latest) => (isCurrent() || !state) && draw(latest),
      () => {},
    );
    return element;
  }

  if (may("operate")) {
    bindLabelKeys(labels, answer, signal);
    bindKeys({ u: (key) => (isOwn() || undoUnsaved) && !key.repeat && undo() }, signal);
  }
  return { element, show };
}

/** An alert that a label raised has the answer of the decision that it overruled. */
function ownAnswer({ revision, cause }, answers) {
  return answers.findLast((one) =>
    cause === "label" ? one.revision < revision : one.revision === revision,
  );
}
