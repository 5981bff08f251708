// @ts-check
// What a new answer does to those that stand. A person must choose, so a key cannot overrule unread.

import { field, fill, h, options } from "../dom.js";
import { session, userName } from "../session.js";
import { EVERY_MODE } from "./wording.js";

export const isQuiet = (label) => !label || session.quiet_labels.includes(label);

/** A ruling that disagrees with the answer somewhere. It `outranks` it if it would still decide. */
function rivalsOf({ rulings }, { label, mode = EVERY_MODE }) {
  return rulings
    .filter((one) => !one.defect && isQuiet(one.label) !== isQuiet(label))
    .filter((one) => one.mode === mode || [one.mode, mode].includes(EVERY_MODE))
    .map((one) => ({
      ...one,
      outranks: Boolean(label) && (!one.label || (mode === EVERY_MODE && one.mode !== mode)),
    }))
    .filter((one) => one.outranks || one.by !== userName());
}

/** Give `draw` each kind with its answer. `ending` lists the rulings to end once it is saved. */
export function overruling() {
  const [element, choice] = [h("div"), h("select", { required: true })];
  let rivals = [];

  function draw(answers) {
    const fresh = answers.flatMap(([kind, answer]) =>
      answer.label === "" ? [] : rivalsOf(kind, answer),
    );
    if (JSON.stringify(fresh) === JSON.stringify(rivals)) return;
    rivals = fresh;
    const names = [...new Set(rivals.map(({ by }) => by ?? "Someone"))].join(" and ");
    const keep = rivals.some(({ outranks }) => outranks)
      ? [["keep", "Leave it, so that it still decides"]]
      : [];
    fill(choice, options([["", "Choose…"], ["end", "Overrule it"], ...keep]));
    fill(
      element,
      rivals.length > 0 &&
        field(`${names} answered otherwise`, choice, "Whoever is overruled is told."),
    );
    element.hidden = !rivals.length;
  }

  element.hidden = true;
  const ending = () => (choice.value === "end" ? rivals.filter(({ outranks }) => outranks) : []);
  return { element, draw, ending };
}
