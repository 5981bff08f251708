// The form that rules on kinds, accepts their suggestions, or shelves them.

import { get } from "../api.js";
import { field, fill, h, options } from "../dom.js";
import { count } from "../format.js";
import { endInput } from "../modes/period.js";
import { note } from "../parts/badges.js";
import { openDialog } from "../parts/dialog.js";
import { labelChoices } from "../parts/labelling.js";
import { alarmTitle } from "../parts/naming.js";
import { toast } from "../parts/toast.js";
import { now, session, stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";
import { limitsLine } from "./limits.js";
import { trialBox } from "./trial.js";
import { basisText, EVERY_MODE, modeName, rulingText, signature } from "./wording.js";

/** More would not fit in the address that reloads them, and nobody would read them all. */
export const MOST_AT_ONCE = 200;

const FORMS = {
  rule: (n) => [n > 1 ? `Rule on ${n} kinds` : "Rule on this alarm", "Save"],
  accept: (n) => [`Accept ${count(n, "suggestion")}`, "Accept"],
  shelve: (n) => [n > 1 ? `Shelve ${n} kinds` : "Shelve this alarm", "Shelve"],
};
const isQuiet = (label) => !label || session.quiet_labels.includes(label);

/**
 * `deed` is "rule", "accept" or "shelve", and `kinds` are as the user saw them in `GET kinds`.
 * `saved` is given each ruling that was made, as `endRulings` takes it.
 */
export function rulingForm({ deed, kinds, label, mode, longest, saved }) {
  const [title, verb] = FORMS[deed](kinds.length);
  const [list, leftOut, made] = [h("ul.chosen", { "aria-label": "Alarms" }), new Set(), new Map()];
  const choice = deed === "rule" && choices(kinds, label, mode);
  const end = endInput({
    title: "For",
    base: () => now().toISOString(),
    required: deed === "shelve",
  });
  const reason = h("input", { maxlength: 200, pattern: ".*\\S.*" });
  const despite = despiteChoice(kinds, longest);
  // One id for as long as the form says the same, so that confirming again is a repeat.
  let submission = newSubmission();
  // Each kind keeps one element for its limits, so that a preview's arrival redraws no input.
  const limits = new Map(kinds.map(({ kind }) => [kind, h("div")]));

  function answerFor(kind) {
    if (deed === "shelve") return {};
    if (deed === "accept") return { label: kind.suggestion.label, mode: kind.suggestion.mode };
    return { label: choice.label.value, mode: choice.mode.value || kind.mode };
  }

  function events() {
    const signed = { time: stamp(), by: userName(), reason: reason.value.trim() || null };
    return kinds
      .filter(({ kind }) => !leftOut.has(kind))
      .map((one) => ({
        type: deed === "shelve" ? "shelve" : "ruling",
        id: `r-${submission}-${kinds.indexOf(one)}`,
        kind: one.kind,
        seen: one.seen,
        submission,
        until: end.value(signed.time),
        despite: despite.isChosen() ? one.never_quiet : [],
        ...answerFor(one),
        ...signed,
      }));
  }

  function draw() {
    despite.element.hidden = !kinds.some(
      (one) => one.never_quiet.length && isQuiet(answerFor(one).label),
    );
    reason.required = deed === "shelve" || despite.isChosen();
    reason.placeholder = reason.required ? "" : "Optional";
    const toggle = (kind) => leftOut.delete(kind) || leftOut.add(kind);
    const row = (one) => {
      const attributes = {
        type: "checkbox",
        checked: !leftOut.has(one.kind),
        "data-key": one.kind,
      };
      const box =
        kinds.length > 1 && h("input", { ...attributes, oninput: () => toggle(one.kind) });
      return chosenRow(one, answerFor(one), box, deed === "accept", limits.get(one.kind));
    };
    fill(list, kinds.map(row));
  }

  const ends = deed === "shelve" ? `At most ${longest} hours from now.` : "Optional";
  const inputs = h(
    "div.stack",
    list,
    choice && h("div.fields", field("Label", choice.label), field("Mode", choice.mode)),
    h("div.fields", field("Until", end.input, ends), field("Reason", reason)),
    end.lengths,
    despite.element,
  );
  // The reason has no bearing on the preview, which people want to see before they write one.
  const isReady = () =>
    leftOut.size < kinds.length &&
    !inputs.querySelector("select:invalid") &&
    end.input.validity.valid;
  const trial = trialBox(
    () => (isReady() ? events().map((one) => ({ ...one, reason: "trial" })) : null),
    (bounds) => limits.forEach((place, kind) => fill(place, limitsLine(bounds.get(kind)))),
  );
  inputs.addEventListener("input", ({ target }) => {
    submission = newSubmission();
    if (target === reason) return;
    draw();
    trial.refresh();
  });

  async function submit() {
    if (leftOut.size === kinds.length) throw new Error("Tick at least one kind.");
    const bounds = await trial.requireRead();
    // An alarm that came since the preview must not widen what the person agreed to.
    const sent = events().map((one) => ({ ...one, covers: bounds.get(one.kind).covers }));
    const results = await write(sent).finally(changed);
    const taken = sent.flatMap(({ id, kind }, at) =>
      results[at].problem || made.has(id) ? [] : [{ id, kind, seen: results[at].seen }],
    );
    for (const one of taken) made.set(one.id, one);
    if (taken.length) saved?.(taken);
    const refused = results.filter(({ problem }) => problem);
    if (!refused.length)
      return toast(`Saved ${count(made.size, deed === "shelve" ? "shelving" : "ruling")}.`);
    await showAfresh(taken);
    const some = made.size
      ? `Saved ${made.size}. The ${refused.length} still listed did not. `
      : "";
    const again = refused[0].status === "conflict" ? " Confirm again to overrule that." : "";
    throw new Error(some + refused[0].problem + again);
  }

  /** Drops what was saved, and shows the rulings that the rest have now. */
  async function showAfresh(taken) {
    const left = kinds.filter(({ kind }) => !taken.some((one) => one.kind === kind));
    const { items } = await get("kinds", { id: left.map(({ kind }) => kind), limit: MOST_AT_ONCE });
    kinds = left.map((one) => {
      const { rulings, seen } = items.find(({ kind }) => kind === one.kind) ?? one;
      return { ...one, rulings, seen };
    });
    submission = newSubmission();
    draw();
    trial.refresh();
  }

  draw();
  const dialog = openDialog({ title, verb, submit, body: [inputs, trial.box] });
  trial.refresh();
  // With the answer chosen, Enter confirms at once, but only if the whole list is in sight.
  const inSight = list.getBoundingClientRect().bottom <= dialog.getBoundingClientRect().bottom;
  if (inSight && (label || deed === "accept"))
    dialog.querySelector("button.primary").focus({ preventScroll: true });
}

/** Opens the form for the kind of a decision or of an episode, in its mode. */
export async function formFor({ kind, mode }, given) {
  const { items: kinds, shelve_max_hours: longest } = await get("kinds", { id: kind });
  // A second press, made while this was loading, must not open a second form.
  if (!document.querySelector("dialog[open]")) rulingForm({ kinds, mode, longest, ...given });
}

/** Only names that the store knows are on offer, so a slip cannot make a new label or mode. */
function choices(kinds, label, mode) {
  const named = (names) => names.map((name) => [name, name]);
  const own = [...new Set(kinds.map((one) => mode ?? one.mode))];
  const modes = [
    ...(own.length > 1 ? [["", "Each in the mode shown above"]] : []),
    ...named([
      ...new Set([...session.modes, ...kinds.flatMap((one) => Object.keys(one.modes)), ...own]),
    ]),
    [EVERY_MODE, "Every mode"],
  ];
  const labels = labelChoices().map((name) => [
    name,
    `${name} (${isQuiet(name) ? "quiet" : "alert"})`,
  ]);
  return {
    label: h("select", { required: true }, options([["", "Choose…"], ...labels], label)),
    mode: h("select", options(modes, own.length > 1 ? "" : own[0])),
  };
}

/** A never-quiet rule is overridden for one alarm at a time, and never in passing. */
function despiteChoice(kinds, longest) {
  const entries = [...new Set(kinds.flatMap((one) => one.never_quiet))].map((one) => `“${one}”`);
  const box = h("input", { type: "checkbox" });
  const limit = `It needs a reason. It holds only if it lasts at most ${longest} hours, or while its mode's end is that near.`;
  const element =
    kinds.length > 1
      ? note(
          `Alarms that meet ${entries.join(", ")} stay loud. Override that for one alarm at a time.`,
        )
      : h(
          "label.choice",
          box,
          `Quiet despite the never-quiet rule for ${entries.join(", ")}`,
          h("small.soft", limit),
        );
  return { element, isChosen: () => box.checked && !element.hidden };
}

function chosenRow(kind, { label, mode }, box, suggested, limits) {
  const answer = mode && `${label ? `“${label}” ` : ""}in ${modeName(mode)}`;
  const what = h(
    "div",
    h("p", h("strong", alarmTitle(kind)), answer && h("span.answer", ` → ${answer}`)),
    h("p.soft", kind.asset, kind.never_quiet.length > 0 && " · never quiet"),
    suggested && h("p.soft", "Suggested ", basisText(kind.suggestion)),
    kind.rulings.map((one) => h("p.soft", "Now: ", rulingText(one), " · ", signature(one))),
    limits,
  );
  return h("li", h("label", box, what));
}
