// Switch, plan, extend, end or cancel a mode. Each form previews what it would change.

import { get, send } from "../api.js";
import { field, h, options } from "../dom.js";
import { fromInput, inputTime, scopeName, shortTime } from "../format.js";
import { now, session, stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { openDialog } from "./dialog.js";
import { previewBox } from "./preview.js";
import { toast } from "./toast.js";

const NEW = "\n"; // No mode has this name.
const isFuture = (time) => time !== undefined && new Date(time) > now();

/** `build` makes the event to send, and `propose` turns that into the one to preview. */
function eventDialog({ title, verb, inputs, build, propose, done }) {
  const reason = h("input", { maxlength: 200, placeholder: "Optional" });
  const event = () => ({
    time: stamp(),
    by: userName(),
    reason: reason.value.trim() || null,
    ...build(),
  });
  const form = h("div.stack", inputs);
  const { box, refresh } = previewBox(() =>
    form.querySelector(":invalid") ? null : propose(event()),
  );
  form.addEventListener("input", refresh);

  async function submit() {
    const sent = event();
    await send(sent);
    toast(await done(sent));
    changed();
  }

  openDialog({ title, verb, submit, body: [form, field("Reason", reason), box] });
}

/** Buttons that set `until` to some hours after what `base` gives. */
function lengths(title, until, base) {
  const buttons = [1, 4, 8, 24, 168].map((hours) => {
    const onclick = () => {
      until.value = inputTime(new Date(base() || now()).getTime() + hours * 3_600_000);
      until.dispatchEvent(new Event("input", { bubbles: true }));
    };
    return h(
      "button.small",
      { type: "button", onclick },
      hours < 48 ? `${hours} h` : `${hours / 24} days`,
    );
  });
  return h("div.row", { role: "group", "aria-label": title }, h("span.soft", title), buttons);
}

const asItIs = (event) => ({ event, lead: "If you confirm" });

export function switchMode({ scope = "", mode, from } = {}) {
  const modes = session.modes.map((name) => [name, name]);
  const choices = options([["", "Choose…"], ...modes, [NEW, "A new mode…"]], mode);
  const where = h("input", { value: scope, placeholder: "All assets" });
  const name = h("input", { maxlength: 200, required: true, disabled: true });
  const naming = field(
    "Name of the new mode",
    name,
    "Nothing goes quiet in it until it has cases.",
  );
  const oninput = () => (naming.hidden = name.disabled = which.value !== NEW);
  const which = h("select", { required: true, autofocus: true, oninput }, choices);
  const start = h("input", { type: "datetime-local" });
  const until = h("input", { type: "datetime-local" });
  naming.hidden = true;

  eventDialog({
    title: "Switch or plan a mode",
    verb: "Set mode",
    inputs: [
      h(
        "div.fields",
        field("Scope", where, "Covers everything below it."),
        field("Mode", which, from && `Now ${from}.`),
      ),
      naming,
      h(
        "div.fields",
        field("From", start, "Empty means now."),
        field("Until", until, "Empty means until the next change."),
      ),
      lengths("Lasts", until, () => start.value),
    ],
    build: () => ({
      type: "mode",
      scope: where.value.trim(),
      mode: which.value === NEW ? name.value : which.value,
      time: fromInput(start.value) ?? stamp(),
      until: fromInput(until.value),
    }),
    propose(event) {
      const planned = start.value && isFuture(event.time) && !(event.until <= event.time);
      if (!planned) return asItIs(event);
      return { event: { ...event, time: stamp() }, lead: "If it started now" };
    },
    done: (event) =>
      `${scopeName(event.scope)}: ${event.mode} from ${start.value ? shortTime(event.time) : "now"}.`,
  });
}

const about = (change) => `${change.mode} on ${change.scope || "all assets"}`;

export function moveEnd(change) {
  const value = change.end && inputTime(change.end);
  const until = h("input", {
    type: "datetime-local",
    required: true,
    value,
    min: inputTime(change.time),
  });
  eventDialog({
    title: `${change.end ? "Extend" : "Set an end to"} ${about(change)}`,
    verb: "Save",
    inputs: [
      field("Until", until, "An earlier time shortens it."),
      lengths(
        change.end ? "Longer by" : "Ends in",
        until,
        () => change.end ?? (isFuture(change.time) && change.time),
      ),
    ],
    build: () => ({ type: "amend", change: change.id, until: fromInput(until.value) }),
    propose(event) {
      if (!isFuture(event.until) || isFuture(change.time)) return asItIs(event);
      return { event: { ...event, until: event.time }, lead: "When it ends" };
    },
    async done(event) {
      // A later change at the same scope may still end it first, so say what came of it.
      const { items } = await get("modes", { id: change.id });
      const end = items[0]?.end ?? event.until;
      const overruled =
        +new Date(end) === +new Date(event.until) ? "" : " A later change ends it then.";
      return `${scopeName(change.scope)}: ${change.mode} until ${shortTime(end)}.${overruled}`;
    },
  });
}

export function endMode(change) {
  eventDialog({
    title: `End ${about(change)}`,
    verb: "End now",
    build: () => ({ type: "amend", change: change.id, until: stamp() }),
    propose: asItIs,
    done: () => `Ended ${about(change)}.`,
  });
}

export function cancelMode(change) {
  eventDialog({
    title: `Cancel ${about(change)}`,
    verb: "Cancel the change",
    inputs: h("p", "The change is withdrawn, as if it had never been made. The ledger keeps both."),
    build: () => ({ type: "retract", change: change.id }),
    propose: asItIs,
    done: () => `Cancelled ${about(change)}.`,
  });
}
