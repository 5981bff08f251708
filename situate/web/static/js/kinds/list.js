// The list of kinds, with a cursor, a selection, and the keys that answer for them.

import { getPages } from "../api.js";
import { defectForm } from "../defects/forms.js";
import { empty, fill, h, refill } from "../dom.js";
import { count, moreLabel } from "../format.js";
import { bindKeys } from "../keys.js";
import { bindLabelKeys, labelChoices } from "../parts/labelling.js";
import { alarmWords } from "../parts/naming.js";
import { toast, toastFailure, toastNote } from "../parts/toast.js";
import { keep, kept } from "../place.js";
import { may } from "../session.js";
import { keepFresh, released } from "../timing.js";
import { undoing } from "./ending.js";
import { MOST_AT_ONCE, rulingForm } from "./form.js";
import { guidanceForm } from "./guidance.js";
import { kindRow } from "./row.js";

const PAGE = 50;

/** `onPage` is given each answer of the server. Call `refilter` when `filters` has changed. */
export async function kindList(filters, onPage, signal) {
  const [labels, writable, alone] = [labelChoices(), may("operate"), Boolean(filters.id)];
  const list = h("ol.list.kinds", { "aria-label": "Kinds", onclick, onfocusin });
  const [tools, rest] = [h("div.row.answering"), h("div")];
  const [selected, undos] = [new Set(), []];
  // The mark is on a kind, and never on a place. It is `undefined` until the first list has come.
  let [page, wanted, marked] = [{ items: [] }, kept("wanted") ?? PAGE, undefined];

  let isSteered = false;
  for (const type of ["pointerdown", "keydown"])
    addEventListener(type, ({ target }) => target.closest("dialog") || (isSteered = false), {
      signal,
      capture: true,
    });

  const placeOf = (id) => page.items.findIndex(({ kind }) => kind === id);
  const ticked = () => page.items.filter(({ kind }) => selected.has(kind));
  const targets = () =>
    selected.size ? ticked() : page.items.filter(({ kind }) => kind === marked);
  const suggested = () => (selected.size ? ticked() : page.items).filter((one) => one.suggestion);

  function open(deed, kinds, label) {
    if (!kinds.length) return;
    if (kinds.length > MOST_AT_ONCE)
      return toast(`Select at most ${MOST_AT_ONCE} kinds at a time.`);
    const order = page.items.map(({ kind }) => kind);
    const passed = (answered) => {
      for (const kind of answered) selected.delete(kind);
      const onward = order.slice(order.indexOf(kinds[0].kind)).concat(order.toReversed());
      if (!alone) mark(onward.find((kind) => !answered.includes(kind)) ?? null);
    };
    const saved = (answers, answered = answers.map(({ kind }) => kind)) => {
      undos.push([undoing(answers), answered[0], deed === "broken" ? "defect" : "ruling"]);
      passed(answered);
    };
    if (deed === "broken") defectForm(kinds, saved).catch(toastFailure);
    else rulingForm({ deed, kinds, label, saved, longest: page.shelve_max_hours });
  }

  function mark(kind) {
    marked = kind;
    // A form that closes gives the focus back to its row, which must not take the mark with it.
    isSteered = true;
    draw();
  }

  async function undo() {
    const [takeBack, kind, noun] = undos.pop() ?? [];
    if (!takeBack) return;
    mark(kind);
    try {
      const problems = (await takeBack()).map(({ problem }) => problem);
      for (const problem of problems.filter(Boolean)) toastFailure(new Error(`Undo: ${problem}`));
      const done = problems.filter((problem) => !problem).length;
      if (done) toast(`Took back ${count(done, noun)}.`);
    } catch (error) {
      undos.push([takeBack, kind, noun]);
      toastFailure(new Error(`Undo: ${error.message}`));
    }
    draw();
  }

  function toggle({ kind }) {
    if (!selected.delete(kind)) selected.add(kind);
    draw();
    // Keys do nothing while a box has the focus.
    list.children[placeOf(kind)].focus({ preventScroll: true });
  }

  function toggleAll() {
    if (selected.size) selected.clear();
    else for (const { kind } of page.items) selected.add(kind);
    draw();
  }

  function onclick({ target }) {
    const deed = target.closest("[data-deed]")?.dataset.deed;
    if (!deed) return;
    const kind = page.items[placeOf(target.closest("li").dataset.kind)];
    marked = kind.kind;
    if (deed === "select") toggle(kind);
    else if (deed === "guidance") guidanceForm(kind);
    else open(deed, [kind]);
  }

  function onfocusin({ target }) {
    if (isSteered) return;
    marked = target.closest("li").dataset.kind;
    if (writable) drawTools();
    for (const row of list.children)
      if (row.dataset.kind === marked) row.setAttribute("aria-current", "true");
      else row.removeAttribute("aria-current");
  }

  function drawTools() {
    const tool = (name, key, act, enabled = true) =>
      h(
        "button.small",
        { onclick: act, disabled: !enabled, "data-key": `tool ${key}` },
        name,
        h("kbd", key),
      );
    const any = targets().length > 0;
    const subject = selected.size ? `${selected.size} selected:` : "The marked kind:";
    refill(
      tools,
      !alone && h("span.soft", subject),
      labels
        .slice(0, 9)
        .map((label, index) => tool(label, index + 1, () => open("rule", targets(), label), any)),
      tool("Broken", "b", () => open("broken", targets()), any),
      tool("Shelve", "s", () => open("shelve", targets()), any),
      h("span.gap"),
      !alone &&
        tool(selected.size ? "Select none" : "Select all", "*", toggleAll, page.items.length > 0),
      suggested().length > 0 &&
        tool(`Accept ${count(suggested().length, "suggestion")}`, "a", () =>
          open("accept", suggested()),
        ),
      tool("Undo", "u", undo, undos.length > 0),
    );
  }

  function draw() {
    const state = (one) => ({
      writable,
      alone,
      selected: selected.has(one.kind),
      current: one.kind === marked,
    });
    refill(
      list,
      page.items.map((one) => kindRow(one, page, state(one))),
    );
    if (writable) drawTools();
    const more = () => {
      wanted = keep("wanted", wanted + PAGE);
      reload();
    };
    const left = moreLabel(page.total, page.items);
    refill(
      rest,
      !page.items.length && nothing(page, filters),
      page.next && h("p.more", h("button.small", { onclick: more, "data-key": "more" }, left)),
    );
  }

  /** If a colleague has answered for the marked kind, no other takes the mark unseen. */
  function merge(fresh) {
    const was = page.items[placeOf(marked)];
    page = fresh;
    if (marked === undefined) marked = page.items[0]?.kind;
    if (was && placeOf(marked) < 0 && !document.querySelector("dialog[open]"))
      toastNote(`“${alarmWords(was)}” has left this list, so no kind is marked.`);
    for (const kind of selected) if (placeOf(kind) < 0) selected.delete(kind);
    draw();
    onPage(page);
  }

  // A filter that the server refuses leaves the filters on show, so that it can be corrected.
  const load = () =>
    getPages("kinds", filters, wanted, signal).catch((error) => {
      if (error.status !== 400) throw error;
      return { items: [], total: 0, alarms: 0, modes: {}, problem: error.message };
    });
  const reload = await keepFresh(load, merge, signal, 10);
  const move = (by) => () =>
    list.children[Math.max(0, Math.min(placeOf(marked) + by, page.items.length - 1))]?.focus();
  bindKeys({ j: move(1), k: move(-1) }, signal);
  if (writable) {
    const x = () => !alone && placeOf(marked) >= 0 && toggle(page.items[placeOf(marked)]);
    const [a, s] = [() => open("accept", suggested()), () => open("shelve", targets())];
    bindKeys(
      {
        x,
        a,
        s,
        b: () => open("broken", targets()),
        "*": toggleAll,
        u: (key) => key.repeat || undo(),
      },
      signal,
    );
    bindLabelKeys(labels, (label) => open("rule", targets(), label), signal);
  } else fill(tools, h("p.soft", "Answering needs the operate role."));

  /** The old rows go at once, so that no key answers for a kind that the filters leave out. */
  async function refilter() {
    await released;
    [wanted, marked, page] = [PAGE, undefined, { ...page, items: [] }];
    selected.clear();
    fill(list);
    fill(rest, empty(null, "Loading…"));
    return reload();
  }

  return { parts: [tools, list, rest], refilter };
}

function nothing({ period, alarms, answered, problem }, { id, unanswered }) {
  if (problem) return empty("These filters cannot be used", problem);
  if (id) return empty("This kind has not been seen", "Its rulings, if it has any, are below.");
  if (!period) return empty("No alarms yet", "Kinds appear here once incidents have been judged.");
  if (unanswered && alarms > 0 && answered === alarms)
    return empty("Every kind here has an answer");
  return empty("No kind matches the filters");
}
