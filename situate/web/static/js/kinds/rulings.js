// The list of rulings and shelvings: who, when and why, each with its proof.

import { getPages } from "../api.js";
import { card, empty, h, refill } from "../dom.js";
import { alarmTitle } from "../parts/naming.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { showProofs } from "../parts/proof.js";
import { toastFailure } from "../parts/toast.js";
import { may } from "../session.js";
import { keepFresh } from "../timing.js";
import { endDialog } from "./ending.js";
import { limitsLine } from "./limits.js";
import { kindLink, rulingText, signature } from "./wording.js";

const PAGE = 100;
const STATES = {
  in_force: "In force",
  planned: "Planned",
  replaced: "Replaced",
  ran_out: "Ran out",
  ended: "Ended",
};

/** Lists one kind's rulings, past ones too, or else those of every kind. */
export async function rulingsCard(kind, signal) {
  const [list, rest] = [h("ul.list.rulings"), h("div")];
  const past = h("input", { type: "checkbox", checked: Boolean(kind), onchange: () => reload() });
  const priority = priorityChoice({}, "Newest first");
  let [wanted, listed] = [PAGE, []];
  // A row that looks the same is not drawn again, so its button must look up the latest state.
  const end = (id) => endDialog(listed.find((one) => one.id === id));

  function draw({ items, next }) {
    const onclick = () => {
      wanted += PAGE;
      reload();
    };
    listed = items;
    refill(
      list,
      items.map((one) => rulingRow(one, !kind, end)),
    );
    refill(
      rest,
      !items.length &&
        empty("No rulings", "Answer for a kind, and its ruling will be listed here."),
      next && h("p.more", h("button.small", { onclick, "data-key": "more" }, "Show more")),
    );
  }

  const load = () =>
    getPages("rulings", { kind, past: past.checked, ...priority.read() }, wanted, signal);
  const reload = await keepFresh(load, draw, signal, 5);
  const choice = h(
    "div.body.row",
    !kind && h("div.row", { onchange: () => reload() }, priority.filter, priority.order),
    h("label.choice", past, "Include those that are over"),
  );
  return card("Rulings and shelvings", "The newest first.", choice, list, rest);
}

function rulingRow(ruling, named, end) {
  const { id, kind, asset, state, ended } = ruling;
  const isOver = state === "ended" || state === "ran_out";
  const link = h("a.clamp", { href: kindLink(kind), "data-key": id }, alarmTitle(ruling));
  const act = (name, onclick) => h("button.small", { onclick, "data-key": `${name} ${id}` }, name);
  return h(
    isOver ? "li.over" : "li",
    h(
      "div",
      named && [h("strong", link), h("p.soft", asset)],
      h("p", rulingText(ruling)),
      !isOver && limitsLine(ruling),
      h("p.soft", signature(ruling)),
      ended && h("p.soft", "Ended: ", signature(ended)),
    ),
    h(
      "div.row",
      h("span.label", STATES[state]),
      act("Proof", () => showProof(ruling).catch(toastFailure)),
      may("operate") && !isOver && act("End", () => end(id)),
    ),
  );
}

function showProof({ id, label, entry, ended }) {
  const ending = ended ? [["Its ending", ended.entry]] : [];
  return showProofs([[label ? "The ruling" : "The shelving", entry], ...ending], id);
}
