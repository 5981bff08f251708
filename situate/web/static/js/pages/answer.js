// The label that a person gave to a decision, or the buttons to give one.

import { fill, h } from "../dom.js";
import { caseLink } from "../format.js";
import { bindKeys } from "../keys.js";
import { labelBadge } from "../parts/badges.js";
import {
  bindLabelKeys,
  labelButtons,
  labelChoices,
  retractLabels,
  sendLabels,
} from "../parts/labelling.js";
import { toast, toastFailure } from "../parts/toast.js";
import { may } from "../session.js";

export function answerRow(decision, signal) {
  const element = h("div.row", { role: "group", "aria-label": "Answer" });
  const labels = labelChoices();
  let given;
  let own = false;

  // An answer is changed by taking it back first, and the key for that works only on one
  // given here. So a stray key cannot replace or retract someone else's.
  function answer(label) {
    own ||= !given;
    if (!given)
      sendLabels([decision], label).then(() => toast(`Labelled “${label}”.`), toastFailure);
  }

  function undo() {
    if (given) retractLabels([given.case]).then(() => toast("Took back the label."), toastFailure);
  }

  function show(latest) {
    if (element.firstChild && latest?.label === given?.label) return element;
    given = latest;
    if (!given) {
      return fill(
        element,
        may("operate") && [h("span.soft", "What was it really?"), labelButtons(labels, answer)],
      );
    }
    return fill(
      element,
      h("span.soft", given.by ? `Labelled by ${given.by}` : "Labelled"),
      labelBadge(given.label),
      h("a.soft", { href: caseLink(given.case), "data-key": "case" }, "Its case"),
      may("operate") &&
        h("button.small", { onclick: undo, "data-key": "undo" }, "Undo", own && h("kbd", "u")),
    );
  }

  if (may("operate")) {
    bindLabelKeys(labels, answer, signal);
    bindKeys({ u: (key) => own && !key.repeat && undo() }, signal);
  }
  return { element, show };
}
