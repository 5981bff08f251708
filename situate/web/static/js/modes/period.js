// Inputs for the start and the end of a mode.

import { h } from "../dom.js";
import { inputTime } from "../format.js";

const HOUR = 3_600_000;
const LENGTHS = [1, 4, 8, 24, 168];

/** An input for a local time, which is invalid unless it holds a real one or nothing. */
export function timeInput(attributes = {}, zone = undefined) {
  const range = { min: "1900-01-01T00:00", max: "2999-12-31T23:59" };
  const input = h("input", { type: "datetime-local", ...range, ...attributes });
  input.addEventListener("input", () => {
    input.setCustomValidity("");
    const time = typedTime(input, zone);
    if (time && inputTime(time, zone) !== input.value)
      input.setCustomValidity("The clocks go forward then, so that time does not exist.");
  });
  return input;
}

export function typedTime(input, zone = undefined) {
  return input.value && input.validity.valid ? instantOf(input.value, zone) : undefined;
}

const asIfUtc = (local) => Date.parse(`${local}Z`);

function instantOf(local, zone) {
  if (!zone) return new Date(local).toISOString();
  const nearer = (guess) => guess + asIfUtc(local) - asIfUtc(inputTime(guess, zone));
  return new Date(nearer(nearer(asIfUtc(local)))).toISOString();
}

/**
 * An input for an end, and buttons that put it some hours after what `base` gives. A length is
 * kept as a length: it follows the base, and is exact in the hour that a clock change repeats.
 * `byTheClock` says that it is for a window that recurs, whose end is a time of day.
 */
export function endInput({ title, base, end, required, zone, byTheClock }) {
  const input = timeInput({ required, value: end && inputTime(end, zone) }, zone);
  let [hours, typed] = [null, false];

  function value(from = base()) {
    if (hours && from && byTheClock?.())
      return instantOf(inputTime(asIfUtc(inputTime(from)) + hours * HOUR, "UTC"));
    if (hours) return from && new Date(Date.parse(from) + hours * HOUR).toISOString();
    return typed || !end ? typedTime(input, zone) : end;
  }

  function draw() {
    for (const [index, button] of buttons.entries())
      button.setAttribute("aria-pressed", String(LENGTHS[index] === hours));
    if (!hours) return;
    input.setCustomValidity("");
    input.value = value() ? inputTime(value(), zone) : "";
  }

  const buttons = LENGTHS.map((length) => {
    const onclick = () => {
      hours = length;
      draw();
      lengths.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const text = length < 48 ? `${length} h` : `${length / 24} days`;
    return h("button.small", { type: "button", onclick, "aria-pressed": "false" }, text);
  });
  const group = { role: "group", "aria-label": title };
  const lengths = h("div.row.lengths", group, h("span.soft", title), buttons);
  input.addEventListener("input", () => {
    [hours, typed] = [null, true];
    draw();
  });
  return { input, lengths, value, draw };
}
