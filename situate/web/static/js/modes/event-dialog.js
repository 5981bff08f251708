// A form that previews one mode event, sends it, and reports what the server made of it.

import { field, h } from "../dom.js";
import { openDialog } from "../parts/dialog.js";
import { previewBox } from "../parts/preview.js";
import { toast, toastNote } from "../parts/toast.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";
import { outlookText, remarkText } from "./outlook.js";

/**
 * `build` makes the event. If it names no state as `seen`, it gets the one that its preview showed.
 * For an event that acts only later, `suppose` gives `{event, lead}` for the same thing done now.
 */
export function eventDialog({ title, verb, inputs, build, suppose }) {
  const reason = h("input", { maxlength: 200, placeholder: "Optional" });
  const form = h("div.stack", inputs);
  // One id for as long as the form says the same, so that confirming again is a repeat.
  let submission = newSubmission();
  const event = () => ({
    time: stamp(),
    by: userName(),
    reason: reason.value.trim() || null,
    submission,
    ...build(),
  });
  const preview = previewBox(() => (form.querySelector(":invalid") ? null : event()), suppose);
  form.addEventListener("input", () => {
    submission = newSubmission();
    preview.refresh();
  });

  async function submit() {
    const { result: shown, unread } = await preview.settled();
    if (shown.problem) throw new Error(shown.problem);
    if (unread)
      throw new Error("Not saved yet. Read the notes in the preview, then confirm again.");
    const [result] = await write([{ seen: shown.before, ...event() }]).finally(changed);
    if (result.problem) {
      preview.refresh();
      throw new Error(result.problem);
    }
    toast(result.status === "repeat" ? "This was already saved. " : "Saved. ", outlookText(result));
    for (const remark of result.remarks) toastNote(remarkText(remark));
  }

  openDialog({ title, verb, submit, body: [form, field("Reason", reason), preview.box] });
}
