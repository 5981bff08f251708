// @ts-check
// A kind's standing note: its cause, its consequence and what to do.

import { field, h } from "../dom.js";
import { openDialog } from "../parts/dialog.js";
import { alarmBlock } from "../parts/naming.js";
import { toast } from "../parts/toast.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";

export const guidanceLine = ({ guidance }) =>
  guidance && h("p.written.guidance", h("strong", "Guidance: "), guidance);

export function guidanceForm(alarm) {
  let submission = newSubmission();
  const oninput = () => (submission = newSubmission());
  const placeholder = "The cause, the consequence, and what to do";
  const text = h(
    "textarea",
    { rows: 5, required: true, autofocus: true, placeholder, oninput },
    alarm.guidance,
  );

  async function submit() {
    const signed = { submission, time: stamp(), by: userName() };
    const event = {
      type: "note",
      kind: alarm.kind,
      guidance: true,
      text: text.value.trim(),
      ...signed,
    };
    const [{ problem }] = await write([event]).finally(changed);
    if (problem) throw new Error(problem);
    toast("Saved the guidance.");
  }

  const body = [
    alarmBlock(alarm),
    field("Guidance", text, "It is shown with this alarm, and in its messages."),
  ];
  openDialog({ title: "Guidance", verb: "Save", body, submit });
}
