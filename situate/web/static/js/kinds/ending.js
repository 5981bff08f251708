// Ends rulings and shelvings.

import { field, fill, h } from "../dom.js";
import { openDialog } from "../parts/dialog.js";
import { alarmBlock } from "../parts/naming.js";
import { toast } from "../parts/toast.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { ask, newSubmission, write } from "../writes.js";
import { changeList } from "./trial.js";
import { rulingText, signature } from "./wording.js";

function endEvent({ id, seen }, submission, reason) {
  return { type: "retract", ruling: id, seen, submission, time: stamp(), by: userName(), reason };
}

/** Gives a function that takes back rulings just made, unless their kinds have had others since. */
export function undoing(rulings) {
  const submission = newSubmission();
  const events = () => rulings.map((one) => endEvent(one, submission, "ruling undone"));
  return () => write(events()).finally(changed);
}

export function endDialog(ruling) {
  const noun = ruling.label ? "ruling" : "shelving";
  const [reason, submission] = [
    h("input", { maxlength: 200, placeholder: "Optional" }),
    newSubmission(),
  ];
  const event = () => endEvent(ruling, submission, reason.value.trim() || null);
  const box = h("section.preview.stack.tight", { "aria-label": "Preview", "aria-live": "polite" });
  fill(box, h("p.soft", "Working out what would change…"));
  ask("preview", event()).then(
    ({ items, changed: all }) => fill(box, changeList(items, all)),
    (error) => fill(box, h("p.failure", error.message)),
  );

  async function submit() {
    const [{ problem, status }] = await write([event()]).finally(changed);
    if (problem)
      throw new Error(status === "conflict" ? `${problem} Close this and look again.` : problem);
    toast(`Ended the ${noun}.`);
  }

  const what = h(
    "div",
    alarmBlock(ruling),
    h("p", rulingText(ruling)),
    h("p.soft", signature(ruling)),
  );
  const then = h("p.soft", "Any earlier ruling that it replaced applies again.");
  const body = [what, ruling.label && then, field("Reason", reason), box];
  openDialog({ title: `End this ${noun}`, verb: "End it", body, submit });
}
