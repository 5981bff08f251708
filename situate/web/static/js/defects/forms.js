// @ts-check
// The forms that open, change and close a defect.

import { get } from "../api.js";
import { field, fill, h } from "../dom.js";
import { defectLink, inputTime } from "../format.js";
import { limitsLine } from "../kinds/limits.js";
import { trialBox } from "../kinds/trial.js";
import { rulingText, signature } from "../kinds/wording.js";
import { timeInput, typedTime } from "../modes/period.js";
import { openDialog } from "../parts/dialog.js";
import { alarmTitle } from "../parts/naming.js";
import { noteBox } from "../parts/note-box.js";
import { toast } from "../parts/toast.js";
import { now, stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";

const DAY = 86_400_000;
const words = (value, required) =>
  h("input", { value, required, maxlength: 200, pattern: ".*\\S.*" });

function planInputs(defect, why) {
  const { owner, order, due = +now() + 14 * DAY } = defect;
  const inputs = {
    reason: words(null, true),
    owner: words(owner, true),
    due: timeInput({ required: true, value: inputTime(due), max: inputTime(+now() + 90 * DAY) }),
    order: words(order, Boolean(order)),
  };
  const element = h(
    "div.stack",
    field(why, inputs.reason),
    h(
      "div.fields",
      field("Owner", inputs.owner, "Who is to get it mended."),
      field("Due", inputs.due, "Its alarms are loud again then."),
      field("Work order", inputs.order, order ? null : "Optional"),
    ),
  );
  const read = () => ({
    type: "defect",
    ...Object.fromEntries(
      Object.entries(inputs).map(([name, { value }]) => [name, value.trim() || undefined]),
    ),
    due: typedTime(inputs.due),
    time: stamp(),
    by: userName(),
  });
  return { element, inputs, read };
}

async function save(event) {
  const [{ problem, status }] = await write([event]).finally(changed);
  if (problem)
    throw new Error(problem + (status === "conflict" ? " Close this and look again." : ""));
}

/** `chosen` are as the user saw them in `GET kinds`. Those that always come with them are offered. */
export async function defectForm(chosen, saved) {
  const ids = chosen
    .flatMap(({ companions }) => companions)
    .filter((id) => !chosen.some(({ kind }) => kind === id));
  const { items: companions } = ids.length ? await get("kinds", { id: ids }) : { items: [] };
  if (document.querySelector("dialog[open]")) return;
  const kinds = [...chosen, ...companions].map((one) => ({
    ...one,
    box: h("input", { type: "checkbox", checked: chosen.includes(one) }),
    limits: h("div"),
  }));
  const rows = kinds.map((one, at) =>
    h(
      "li",
      h(
        "label",
        kinds.length > 1 && one.box,
        h(
          "div",
          h("p", h("strong", alarmTitle(one))),
          h(
            "p.soft",
            one.asset,
            at >= chosen.length && " · always comes with it, so it may be the same fault",
          ),
          one.never_quiet.length > 0 &&
            h("p.failure", `It stays loud, as it meets “${one.never_quiet[0]}”.`),
          one.priority === "urgent" &&
            h("p.soft", "It is urgent, so it stays quiet for a limited time."),
          one.rulings.map((own) => h("p.soft", "Now: ", rulingText(own), " · ", signature(own))),
          one.limits,
        ),
      ),
    ),
  );
  const plan = planInputs({}, "What is broken");
  let submission = newSubmission();

  function event() {
    const ticked = kinds.filter(({ box }) => box.checked);
    // The server makes the state of several kinds in the same way.
    const seen = ticked.map((one) => one.seen.slice(0, ticked.length > 1 ? 2 : undefined)).join("");
    return {
      ...plan.read(),
      id: `d-${submission}`,
      kinds: ticked.map(({ kind }) => kind),
      seen,
      submission,
    };
  }

  const trial = trialBox(
    () =>
      event().kinds.length && event().due
        ? [{ ...event(), owner: "trial", reason: "trial" }]
        : null,
    (bounds) => kinds.map(({ kind, limits }) => fill(limits, limitsLine(bounds.get(kind)))),
  );

  function oninput({ target }) {
    submission = newSubmission();
    if (target.type !== "text") trial.refresh();
  }

  async function submit() {
    const sent = event();
    if (!sent.kinds.length) throw new Error("Tick at least one alarm.");
    await trial.requireRead();
    await save(sent);
    // An Undo names no state, since a maintenance system changes that at once with its order.
    saved?.([{ id: sent.id }], sent.kinds);
    toast(
      "Opened ",
      h("a", { href: defectLink(sent.id) }, "a defect"),
      ` with ${plan.inputs.owner.value}.`,
    );
  }

  const inputs = h(
    "div.stack",
    { oninput },
    h("ul.chosen", { "aria-label": "Alarms" }, rows),
    plan.element,
  );
  openDialog({ title: "It is broken", verb: "Open a defect", body: [inputs, trial.box], submit });
  trial.refresh();
}

/** @param {Api<"DefectInFull">} defect */
export function changeForm(defect) {
  const plan = planInputs(defect, "Why it changes");
  let submission = newSubmission();
  plan.element.addEventListener("input", () => (submission = newSubmission()));
  const same = { id: defect.defect, kinds: defect.kinds, seen: defect.seen };
  const submit = () => save({ ...plan.read(), ...same, submission }).then(() => toast("Saved."));
  openDialog({ title: "Change this defect", verb: "Save", body: plan.element, submit });
}

/** @param {Api<"DefectInFull">} answer */
export function repairForm({ defect, fault, seen }) {
  const [note, submission] = [noteBox("What was done", { required: true }), newSubmission()];
  async function submit() {
    await save({
      type: "repair",
      defect,
      seen,
      submission,
      note: note.read(),
      time: stamp(),
      by: userName(),
    });
    toast("Closed the defect.");
  }
  const then =
    "Its alarms are loud again from now. If one comes back within 30 days, people are told.";
  const body = [h("p", h("strong", fault)), h("p", then), note.field];
  openDialog({ title: "Record the repair", verb: "Close the defect", body, submit });
}

/** @param {Api<"DefectInFull">} answer */
export function withdrawForm({ defect, fault, seen }) {
  const event = { type: "retract", ruling: defect, seen, submission: newSubmission() };
  async function submit() {
    await save({ ...event, time: stamp(), by: userName() });
    location.assign("#/defects");
    toast("Withdrew the defect.");
  }
  const then = "This is for a mistake. Its alarms are loud again, and no repair is recorded.";
  const body = [h("p", h("strong", fault)), h("p", then)];
  openDialog({ title: "Withdraw this defect", verb: "Withdraw", body, submit });
}
