// The form that rules on kinds, accepts their suggestions, or shelves them.

import { get } from "../api.js";
import { defectForm } from "../defects/forms.js";
import { field, fill, h, options } from "../dom.js";
import { count } from "../format.js";
import { endInput } from "../modes/period.js";
import { openDialog } from "../parts/dialog.js";
import { labelChoices } from "../parts/labelling.js";
import { alarmTitle } from "../parts/naming.js";
import { toast } from "../parts/toast.js";
import { now, session, stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";
import { despiteChoice, TEST_MODE } from "./despite.js";
import { limitsLine } from "./limits.js";
import { isQuiet, overruling } from "./overruling.js";
import { trialBox } from "./trial.js";
import { basisText, EVERY_MODE, modeName, rulingText, signature } from "./wording.js";

/** More would not fit in the address that reloads them, and nobody would read them all. */
export const MOST_AT_ONCE = 200;

const FORMS = {
  rule: (n) => [n > 1 ? `Rule on ${n} kinds` : "Rule on this alarm", "Save"],
  accept: (n) => [`Accept ${count(n, "suggestion")}`, "Accept"],
  shelve: (n) => [n > 1 ? `Shelve ${n} kinds` : "Shelve this alarm", "Shelve"],
};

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
  const [despite, rivals] = [despiteChoice(kinds, longest), overruling()];
  // One id for as long as the form says the same, so that confirming again is a repeat.
  let submission = newSubmission();
  // Each kind keeps one element for its limits, so that a preview's arrival redraws no input.
  const limits = new Map(kinds.map(({ kind }) => [kind, h("div")]));

  function answerFor(kind) {
    if (deed === "shelve") return {};
    if (deed === "accept") return { label: kind.suggestion.label, mode: kind.suggestion.mode };
    return { label: choice.label.value, mode: choice.mode.value || kind.mode };
  }

  const answerToSave = (kind) => ({
    ...answerFor(kind),
    ...(despite.isTest() && { mode: TEST_MODE }),
  });
  const staysLoud = (kind) => kind.never_quiet.length > 0 && isQuiet(answerFor(kind).label);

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
        ...answerToSave(one),
        ...signed,
      }));
  }

  /** What must follow the answers for them to do what the form says. */
  function sequels(answers) {
    const signed = {
      time: stamp(),
      by: userName(),
      reason: reason.value.trim() || null,
      submission,
    };
    const own = rivals.ending().filter((one) => answers.some(({ kind }) => kind === one.kind));
    const endings = own.map(({ id }) => ({ type: "retract", ruling: id, ...signed }));
    const isTest = despite.isTest() && answers.length > 0;
    return isTest ? [...endings, { ...signed, ...despite.window(kinds[0]) }] : endings;
  }

  function draw() {
    const hazard = kinds.find(staysLoud);
    despite.draw(hazard && { ...answerFor(hazard), until: end.value() });
    if (choice) choice.mode.disabled = despite.isTest();
    rivals.draw(
      kinds.filter(({ kind }) => !leftOut.has(kind)).map((one) => [one, answerToSave(one)]),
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
      return chosenRow(one, answerToSave(one), box, deed === "accept", limits.get(one.kind));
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
    rivals.element,
  );
  // The reason has no bearing on the preview, which people want to see before they write one.
  const isReady = () =>
    leftOut.size < kinds.length &&
    (!choice || choice.label.value) &&
    despite.isReady() &&
    end.input.validity.valid;
  const trial = trialBox(
    () =>
      isReady()
        ? [...events(), ...sequels(events())].map((one) => ({ ...one, reason: "trial" }))
        : null,
    (bounds) => [...limits].map(([kind, place]) => fill(place, limitsLine(bounds.get(kind)))),
  );
  inputs.addEventListener("input", ({ target }) => {
    submission = newSubmission();
    if (target === reason) return;
    draw();
    trial.refresh();
  });

  async function submit() {
    if (leftOut.size === kinds.length) throw new Error("Tick at least one kind.");
    const chosen = kinds.filter(({ kind }) => !leftOut.has(kind));
    if (chosen.every(staysLoud) && !despite.isChosen())
      throw new Error("Not saved, because a never-quiet rule would keep it loud all the same.");
    const bounds = await trial.requireRead();
    // An alarm that came since the preview must not widen what the person agreed to.
    const sent = events().map((one) => ({ ...one, covers: bounds.get(one.kind).covers }));
    const results = await write(sent).finally(changed);
    const taken = sent.flatMap(({ id, kind }, at) =>
      results[at].problem || made.has(id) ? [] : [{ id, kind, seen: results[at].seen }],
    );
    for (const one of taken) made.set(one.id, one);
    if (taken.length) saved?.(taken);
    const after = sequels(sent.filter((_, at) => !results[at].problem));
    if (after.length) results.push(...(await write(after).finally(changed)));
    if (after.length) for (const one of taken) one.seen = undefined;
    const refused = results.filter(({ problem }) => problem);
    if (!refused.length)
      return toast(`Saved ${count(made.size, deed === "shelve" ? "shelving" : "ruling")}.`);
    await showAfresh(taken);
    const some = made.size
      ? `Saved ${made.size}. The ${refused.length} still listed did not. `
      : "";
    const again = refused[0].status === "conflict" ? " Look at it again above." : "";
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
  if (given.deed === "broken") return defectForm(kinds);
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
