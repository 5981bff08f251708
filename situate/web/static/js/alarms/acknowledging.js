// Takes episodes on and gives them back, each only as the user saw it.

import { getPages } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { openDialog } from "../parts/dialog.js";
import { alarmTitle, alarmWords } from "../parts/naming.js";
import { toast, toastFailure, toastUndo } from "../parts/toast.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";
import { isDanger } from "./wording.js";

const [MOST_AT_ONCE, IN_ONE_REQUEST] = [2000, 100];

// For each episode, the submission that the server has not replied to. The same deed is its retry.
const unheard = new Map();

function ackEvent({ episode, kind, incident, latest, seen }, { undo = false, note }) {
  const deed = JSON.stringify([seen, undo, note]);
  if (unheard.get(episode)?.deed !== deed)
    unheard.set(episode, { deed, submission: newSubmission() });
  const checked = { seen, submission: unheard.get(episode).submission };
  const named = latest ? { kind } : { incident };
  return { type: "ack", ...named, ...checked, undo, note, time: stamp(), by: userName() };
}

/** Sends an `ack` for each, and gives each one's `alarm` as it now stands, or its `problem`. */
export async function sendAcks(alarms, choices) {
  const results = await write(alarms.map((alarm) => ackEvent(alarm, choices))).finally(changed);
  return results.map(({ episode: after, problem, status }, index) => {
    unheard.delete(alarms[index].episode);
    // A retry changes nothing, so a colleague may have undone the first try in the meantime.
    const undone =
      status === "repeat" && !after.ended && Boolean(after.acknowledged) === Boolean(choices.undo);
    return {
      alarm: { ...alarms[index], ...after },
      problem: undone ? "It was saved, but someone has changed it since." : problem,
    };
  });
}

const named = (alarms) =>
  alarms.length > 1 ? count(alarms.length, "alarm") : `“${alarmWords(alarms[0])}”`;

/** Tells what came of it in a toast, which offers to take an acknowledgement back. */
export async function acknowledge(alarms, undo = false) {
  const results = [];
  const failed = (error) => {
    throw Object.assign(error, { message: `${named(alarms)}: ${error.message}` });
  };
  for (let at = 0; at < alarms.length; at += IN_ONE_REQUEST)
    results.push(
      ...(await sendAcks(alarms.slice(at, at + IN_ONE_REQUEST), { undo }).catch(failed)),
    );
  const done = results.filter(({ problem }) => !problem).map(({ alarm }) => alarm);
  const refused = results.filter(({ problem }) => problem);
  if (done.length && undo) toast(`Gave back ${named(done)}.`);
  else if (done.length)
    toastUndo(`Acknowledged ${named(done)}.`, () => acknowledge(done, true).catch(toastFailure));
  if (!refused.length) return;
  const which = named(refused.map(({ alarm }) => alarm));
  toastFailure(
    new Error(
      `${which}: ${refused.length > 1 ? "Each had changed meanwhile." : refused[0].problem}`,
    ),
  );
}

/**
 * For a flood or an upset. What arrives after the form has opened is not in it, so nothing is taken
 * unseen. A danger is taken only if it is ticked.
 */
export async function acknowledgeAll(filters) {
  const { items } = await getPages("alarms", { ...filters, unacknowledged: true }, MOST_AT_ONCE);
  if (!items.length) return toast("Someone has each of those by now.");
  if (document.querySelector("dialog[open]")) return;
  const others = items.filter((one) => !isDanger(one));
  const dangers = items.filter(isDanger).map((one) => [one, h("input", { type: "checkbox" })]);
  const line = (one) => h("span", alarmTitle(one), h("span.soft", ` · ${one.asset}`));
  const body = [
    h("p", "Colleagues will see that you have these, and no reminder will be sent for them."),
    others.length > 0 &&
      h(
        "div.alike",
        h(
          "ul",
          { tabindex: 0, "aria-label": "Alarms" },
          others.map((one) => h("li", line(one))),
        ),
      ),
    dangers.length > 0 && [
      h("p.failure", "These are dangers. Each is left out unless you tick it."),
      h(
        "ul.chosen",
        { "aria-label": "Dangers" },
        dangers.map(([one, box]) => h("li", h("label", box, line(one)))),
      ),
    ],
  ];

  function submit() {
    const chosen = [...others, ...dangers.filter(([, box]) => box.checked).map(([one]) => one)];
    if (!chosen.length) throw new Error("Tick at least one alarm.");
    return acknowledge(chosen);
  }

  const title = `Acknowledge ${others.length ? count(others.length, "alarm") : "alarms"}`;
  openDialog({ title, verb: "Acknowledge", body, submit }).querySelector(".primary").focus();
}
