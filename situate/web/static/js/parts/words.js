// A decision's reason and cause, in plain words.

const REASONS = {
  no_cases: ["no cases to go by", "There are no cases in this mode to go by yet."],
  conflict: ["id used twice", "Its id was already used by an incident with other content."],
  redacted: ["words erased", "Its words were erased, so nothing can show that it is harmless."],
  rule: ["never quiet", "A site rule says that such a report never goes quiet."],
  novel: [
    "unfamiliar wording",
    "Part of its text or fields is unlike the quiet cases of this mode.",
  ],
  warning_word: [
    "warning word",
    "It has a word that is found only in cases that needed attention.",
  ],
  too_close: ["too close to call", "It is too close to call within the miss budget."],
};

export const CAUSES = {
  arrival: "on arrival",
  late_mode: "mode corrected",
  mode_change: "mode changed",
  label: "raised by a label",
  ruling: "ruling began or ended",
};

/** Why a decision is up for review, or that a person's word decided it, in a few words. */
export function briefReason({ reason, label }) {
  if (reason === "ruling") return `ruled “${label}”`;
  return { shelved: "shelved", defect: "under a defect" }[reason] ?? REASONS[reason]?.[0];
}

export function fullReason({ action, reason, cause, label, mode }) {
  if (cause === "label") return `It was quiet and still open when it was labelled “${label}”.`;
  if (reason === "shelved") return "This alarm is shelved.";
  if (reason === "defect") return "This alarm is broken, and has a defect open.";
  if (reason === "ruling") return `A ruling gives this alarm the label “${label}”.`;
  const like = `In ${mode}, reports like this were labelled “${label}”`;
  if (action === "alert") return `${like}.`;
  if (action === "quiet") return `${like}, and no guard objects to silence.`;
  const doubt = REASONS[reason]?.[1] ?? reason;
  return label ? `It leans to “${label}” in ${mode}, but a person should look. ${doubt}` : doubt;
}
