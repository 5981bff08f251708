// The forms that add a note to an episode, and that clear it by hand.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { openDialog } from "../parts/dialog.js";
import { alarmBlock } from "../parts/naming.js";
import { noteBox } from "../parts/note-box.js";
import { toast, toastNote } from "../parts/toast.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";
import { sendAcks } from "./acknowledging.js";

/** The same words sent again are a retry, which `submissions` tells. Other words are another note. */
async function saveNote(alarm, text, submissions) {
  if (!submissions.has(text)) submissions.set(text, newSubmission());
  const signed = { submission: submissions.get(text), time: stamp(), by: userName() };
  // An old episode's incident may have been pruned, and a note would wait for it in vain.
  const named = alarm.listed ? { incident: alarm.incident } : { kind: alarm.kind };
  const [{ problem }] = await write([{ type: "note", ...named, text, ...signed }]).finally(changed);
  if (problem) throw new Error(problem);
}

export function noteForm(alarm) {
  const note = noteBox("What was found or done", { required: true });
  const take = h("input", { type: "checkbox" });
  const choice = h("label.choice", take, "Acknowledge it too");
  choice.hidden = !alarm.listed || Boolean(alarm.acknowledged);
  const submissions = new Map();

  async function withAck(text) {
    const [{ problem }] = await sendAcks([alarm], { note: text });
    if (!problem) return toast("Acknowledged, with your note.");
    [take.checked, choice.hidden] = [false, true];
    throw new Error(`${problem} Save again to add your note alone.`);
  }

  async function submit() {
    const text = note.read();
    if (!text) throw new Error("Write the note first.");
    if (take.checked) return withAck(text);
    await saveNote(alarm, text, submissions);
    toast("Saved your note.");
  }

  const body = [alarmBlock(alarm), note.field, choice];
  openDialog({ title: "Add a note", verb: "Save", body, submit });
}

/** It clears the incidents that were open when the form opened, and none that is raised later. */
export async function clearForm({ episode }) {
  const read = () => get("alarm", { episode });
  const alarm = await read();
  const ids = alarm.open_incidents;
  if (!ids.length)
    return toastNote("That alarm is no longer active, so there is nothing to clear.");
  if (document.querySelector("dialog[open]")) return;
  const note = noteBox("Optional: what was found or done");
  // Every try has the same time, so that sending it again after a lost answer is a repeat.
  let time;
  const submissions = new Map();

  async function submit() {
    if (!time && !(await read()).open_incidents.some((id) => ids.includes(id))) {
      const text = note.read();
      if (text) await saveNote(alarm, text, submissions);
      changed();
      return toastNote(
        `It had already cleared or turned quiet.${text ? " Your note is saved." : ""}`,
      );
    }
    time ??= stamp();
    const events = ids.map((incident) => ({ type: "clear", incident, time }));
    Object.assign(events[0], { note: note.read(), by: userName() });
    const refused = (await write(events).finally(changed)).find(({ problem }) => problem);
    if (refused) throw new Error(refused.problem);
    const left = (await read()).open_incidents.length;
    if (left) toastNote(`Saved, but the alarm is still active, with ${count(left, "incident")}.`);
    else toast("Cleared.");
  }

  const what = ids.length > 1 ? `This clears ${count(ids.length, "open incident")}. ` : "";
  const body = [
    alarmBlock(alarm),
    h("p", `${what}Clear it only if it has ended and its source did not say so. There is no undo.`),
    note.field,
  ];
  openDialog({ title: "Clear this alarm", verb: "Clear", body, submit });
}
