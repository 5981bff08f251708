// Switch, plan, extend, end, skip or cancel a mode. Each form previews what it would change.

import { field, h, options } from "../dom.js";
import { eventDialog } from "../modes/event-dialog.js";
import { kindPicker } from "../modes/kind-picker.js";
import { endInput, timeInput, typedTime } from "../modes/period.js";
import { repeatInput } from "../modes/repeat.js";
import { now, session, stamp } from "../session.js";

const NEW = "\n"; // No mode has this name.
const isFuture = (time) => time !== undefined && new Date(time) > now();

export function switchMode({ scope = "", mode, from, end } = {}) {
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
  const start = timeInput();
  const begins = () => (start.validity.valid ? (typedTime(start) ?? stamp()) : undefined);
  const until = endInput({ title: "Lasts", base: begins, end, byTheClock: () => repeat.isOn() });
  start.addEventListener("input", until.draw);
  naming.hidden = true;
  const [repeat, only] = [repeatInput(), kindPicker()];
  const requireTimes = () => {
    until.draw();
    start.required = repeat.isOn();
    until.input.required = repeat.isOn() || only.isOn();
  };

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
        field("Until", until.input, "Empty means until the next change."),
      ),
      until.lengths,
      h("div.stack", { oninput: requireTimes }, repeat.inputs, only.inputs),
    ],
    build() {
      const [time, chosen] = [begins(), which.value === NEW ? name.value : which.value];
      const scope = where.value.trim();
      const times = { time, until: until.value(time) };
      const event = { type: "mode", scope, mode: chosen, ...times };
      return { ...event, ...repeat.value(times), ...only.value() };
    },
    suppose(event) {
      if (!start.value || !isFuture(begins())) return null;
      const once = { time: stamp(), until: until.value(), every: null, timezone: null };
      return { event: { ...event, ...once }, lead: "If it started now" };
    },
  });
}

const whole = (change) => `${change.mode} on ${change.scope || "all assets"}`;
const about = (change) => (change.recurs ? `this occurrence of ${whole(change)}` : whole(change));

const editing = (change) => ({ change: change.id, seen: change.seen });

export function moveEnd(change) {
  const zone = change.timezone ?? change.recurs?.timezone ?? undefined;
  const until = endInput({
    title: change.end ? "Longer by" : "Ends in",
    base: () => change.end ?? (isFuture(change.time) ? change.time : stamp()),
    end: change.end,
    required: true,
    zone,
  });
  const check = () => {
    if (new Date(until.value()) <= new Date(change.time))
      until.input.setCustomValidity("The end must be after the start. To drop it all, cancel it.");
  };
  until.input.addEventListener("input", check);
  eventDialog({
    title: `${change.end ? "Extend" : "Set an end to"} ${about(change)}`,
    verb: "Save",
    inputs: [
      field("Until", until.input, `${zone ? `In ${zone}. ` : ""}An earlier time shortens it.`),
      until.lengths,
    ],
    build: () => ({ type: "amend", ...editing(change), until: until.value() }),
    suppose: (event) =>
      isFuture(event.until) && !isFuture(change.time)
        ? { event: { ...event, until: event.time }, lead: "When it ends" }
        : null,
  });
}

export function endMode(change) {
  eventDialog({
    title: `End ${about(change)}`,
    verb: "End now",
    build: () => ({ type: "amend", ...editing(change), until: stamp() }),
  });
}

export function skipOccurrence(change) {
  const which = h("select", options(change.recurs.next.map(({ id, local }) => [id, local])));
  const later = h("input", {
    type: "date",
    oninput: () => (which.disabled = Boolean(later.value)),
  });
  // An occurrence's id ends in its local date and time.
  const chosen = () =>
    later.value ? which.value.replace(/\d{4}-\d\d-\d\d(?=T[\d:]+$)/, later.value) : which.value;
  eventDialog({
    title: `Skip an occurrence of ${whole(change)}`,
    verb: "Skip it",
    inputs: h(
      "div.fields",
      field("Occurrence", which, "The others stay as they are."),
      field("Or the one on", later, "For any later day."),
    ),
    build: () => ({ type: "retract", ...editing(change), change: chosen() }),
  });
}

export function stopRepeating(change) {
  eventDialog({
    title: `Stop ${whole(change)}`,
    verb: "Stop it",
    inputs: h("p", "It ends now if it is running, and does not occur again. Its past stands."),
    build: () => ({ type: "amend", ...editing(change), change: change.recurs.id, until: stamp() }),
  });
}

export function cancelMode(change) {
  const what = change.recurs ? "Every occurrence, past or future, is" : "The change is";
  eventDialog({
    title: `Cancel ${whole(change)}`,
    verb: "Cancel the change",
    inputs: h("p", `${what} withdrawn, as if it had never been made. The ledger keeps both.`),
    build: () => ({ type: "retract", ...editing(change), change: change.recurs?.id ?? change.id }),
  });
}
