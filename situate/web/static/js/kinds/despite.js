// @ts-check
// Overrides a never-quiet rule: for one alarm at a time, never in passing, and with its cost in words.

import { field, fill, h, options } from "../dom.js";
import { inputTime, shortTime } from "../format.js";
import { timeInput } from "../modes/period.js";
import { note } from "../parts/badges.js";
import { session } from "../session.js";
import { EVERY_MODE } from "./wording.js";

export const TEST_MODE = "alarm test";
const REPEATS = [
  ["weekly", "every week"],
  ["daily", "every day"],
  ["fortnightly", "every two weeks"],
  ["monthly", "every month"],
];

/** `draw` is given the answer as the rest of the form has it, or null if it is not a quiet one. */
export function despiteChoice(kinds, longest) {
  const entries = [...new Set(kinds.flatMap((one) => one.never_quiet))]
    .map((one) => `“${one}”`)
    .join(", ");
  const [box, tested] = [
    h("input", { type: "checkbox" }),
    h("input", { type: "checkbox", checked: true }),
  ];
  const start = timeInput({ required: true });
  const minutes = h("input", { type: "number", value: 15, min: 1, max: 240, required: true });
  const every = h("select", options(REPEATS));
  const testChoice = h("label.choice", tested, "Only during a regular test");
  const test = h(
    "div.fields",
    field("First test", start),
    field("Minutes", minutes),
    field("Repeats", every),
  );
  const cost = h("p.failure", { role: "status" });
  const element =
    kinds.length > 1
      ? note(`Alarms that meet ${entries} stay loud. Override that for one alarm at a time.`)
      : h(
          "div.stack",
          h("label.choice", box, `Quiet despite the never-quiet rule for ${entries}`),
          testChoice,
          test,
          cost,
        );
  const isChosen = () => box.checked && !element.hidden;
  const isTest = () => isChosen() && tested.checked && !testChoice.hidden;

  function draw(answer) {
    element.hidden = !answer || !entries;
    const atAllHours = [undefined, EVERY_MODE, session.default_mode].includes(answer?.mode);
    testChoice.hidden = !(isChosen() && answer.label && atAllHours);
    test.hidden = start.disabled = minutes.disabled = !isTest();
    fill(
      cost,
      isChosen() && `A real ${entries} here would go unheard ${when(answer, atAllHours)}.`,
    );
  }

  function when({ mode, until }, atAllHours) {
    const first = start.value && start.validity.valid ? ` from ${shortTime(start.value)}` : "";
    if (isTest()) return `for ${minutes.value} minutes${first}, ${every.selectedOptions[0].text}`;
    if (!atAllHours) return `whenever it is in ${mode}, and that ends within ${longest} hours`;
    return until
      ? `at all hours, day and night, until ${shortTime(until)}`
      : "at all hours, so give this an end";
  }

  /** The window in which the test's ruling holds. Its times are local, in the browser's zone. */
  function window({ asset, kind }) {
    const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const until = inputTime(Date.parse(`${start.value}Z`) + minutes.value * 60_000, "UTC");
    return {
      type: "mode",
      mode: TEST_MODE,
      scope: asset,
      kinds: [kind],
      time: start.value,
      until,
      every: every.value,
      timezone,
    };
  }

  return {
    element,
    draw,
    isChosen,
    isTest,
    window,
    isReady: () => !isTest() || (start.validity.valid && minutes.validity.valid),
  };
}
