// The console's home: the open episodes, worst first.

import { getPages, query } from "../api.js";
import { empty, fill, h, heading, refill, whenEmptied } from "../dom.js";
import { figure, moreLabel } from "../format.js";
import { showUnacknowledged, withName } from "../frame.js";
import { icon } from "../icons.js";
import { heldCard } from "../pages/held.js";
import { modesInForce } from "../pages/live.js";
import { adviceNotes } from "../parts/advice.js";
import { assetInput } from "../parts/asset-input.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { sourcesCard } from "../parts/sources.js";
import { toastFailure } from "../parts/toast.js";
import { keep, kept } from "../place.js";
import { may, session } from "../session.js";
import { acknowledgeAll } from "./acknowledging.js";
import { alarmList } from "./list.js";
import { watch } from "./watching.js";
import { isDanger } from "./wording.js";

const PAGE = 50;
const VIEWS = {
  all: ["All", {}],
  unacknowledged: ["Unacknowledged", { unacknowledged: true }],
  alerts: ["Alerts", { action: "alert" }],
  reviews: ["Reviews", { action: "review" }],
};

export async function alarmsPage({ show, asset, q, priority, sort }, signal) {
  const chosen = { show: Object.hasOwn(VIEWS, show) ? show : "all", asset, q, priority, sort };
  const forHeld = { priority, sort };
  const onChoice = (choice) => {
    Object.assign(forHeld, choice);
    held?.refilter();
  };
  const [alarms, sources, inForce, held] = await Promise.all([
    alarmsCard(chosen, onChoice, signal),
    // The alarms must show even if these cannot.
    sourcesCard(signal).catch(() => null),
    modesInForce(signal).catch(() => null),
    heldCard(forHeld, signal).catch(() => null),
  ]);
  // Advice comes late, so it must not be above the list, where it would move the rows.
  const advice = adviceNotes(signal);
  const handover = h("a.button", { href: "#/handover" }, icon("print"), "Handover");
  return h(
    "div.stack.board",
    heading(
      "Alarms",
      "What needs someone now, the worst first. Repeats count as one.",
      h("a.button", { href: "#/upsets" }, "Upsets"),
      handover,
    ),
    h("div.columns", alarms, h("div.stack.side", advice, sources, inForce, held?.element)),
  );
}

async function alarmsCard(chosen, onChoice, signal) {
  const asked = ({ show, ...filters } = chosen) => ({ ...VIEWS[show][1], ...filters });
  const takeAll = (upset) =>
    withName(() => acknowledgeAll({ ...asked(), upset }).catch(toastFailure));
  const upsets = { open: new Set(kept("upsets")), acknowledge: takeAll };
  const list = alarmList(() => reload(), upsets, signal);
  const all = h("div.row");
  const views = h("div.segments", { role: "group", "aria-label": "Show" });
  const rest = h("div");
  const scope = assetInput(
    { value: chosen.asset, placeholder: "Asset or scope", "aria-label": "Asset or scope" },
    "No alarm will match.",
  );
  const words = h("input", { type: "search", value: chosen.q, maxlength: 200 });
  Object.assign(words, { placeholder: "Words or tag", ariaLabel: "Words" });
  const levels = priorityChoice(chosen, "Worst first");
  let wanted = kept("wanted") ?? PAGE;

  function choose(change) {
    Object.assign(chosen, change);
    const { show, ...more } = chosen;
    const address = `#/alarms${query({ show: show === "all" ? "" : show, ...more })}`;
    if (address === location.hash) return;
    history.replaceState(null, "", address);
    wanted = PAGE;
    list.reset();
    fill(rest, empty(null, "Loading…"));
    reload();
  }

  async function load(limited) {
    const [filters, choice] = [asked(), JSON.stringify(chosen)];
    const read = (more, most) => getPages("alarms", { ...filters, ...more }, most, limited);
    // A filter that the server refuses leaves the filters on show, so that it can be corrected.
    const page = await read({ fold: !filters.q }, wanted).catch((error) => {
      if (error.status !== 400) throw error;
      return { items: [], total: 0, counts: {}, problem: error.message };
    });
    const rows = page.items.map(async (row) => {
      if (!upsets.open.has(row.upset?.upset)) return [row];
      const { items } = await read({ upset: row.upset.upset }, Infinity);
      return [row, items.filter((one) => !isDanger(one)).map((one) => ({ ...one, member: true }))];
    });
    return { ...page, rows: (await Promise.all(rows)).flat(2), choice };
  }

  function showMore() {
    wanted = keep("wanted", wanted + 2 * PAGE);
    reload();
  }

  function draw(page) {
    if (page.choice !== JSON.stringify(chosen)) return;
    const { items, total, counts, next } = page;
    list.show(page.rows);
    if (`${kept("upsets") ?? ""}` !== `${[...upsets.open]}`) keep("upsets", [...upsets.open]);
    if (!isNarrowed(chosen)) showUnacknowledged(counts.unacknowledged);
    const view = ([show, [name]]) => {
      const state = { "aria-pressed": String(show === chosen.show), "data-key": `show ${show}` };
      const number = h("strong.number", show in counts && figure(counts[show]));
      return h("button", { ...state, onclick: () => choose({ show }) }, name, " ", number);
    };
    refill(views, Object.entries(VIEWS).map(view));
    const tool = (name, key, onclick) => h("button.small", { onclick, "data-key": key }, name);
    const left = moreLabel(total, items);
    // It is always there, so that its coming and going moves no row.
    const button = tool("Acknowledge all…", "all", () => takeAll());
    button.disabled = !(counts.unacknowledged > 1);
    refill(all, may("operate") && button);
    refill(
      rest,
      !items.length && nothing(page, chosen),
      next && h("p.more.row", tool(left, "more", showMore)),
    );
  }

  function apply(event) {
    event.preventDefault();
    choose({ asset: scope.input.value.trim(), q: words.value.trim(), ...levels.read() });
    onChoice(levels.read());
  }

  const { reload, warning } = await watch(load, draw, signal);
  const controls = [views, levels.filter, levels.order, scope.input, words, all, scope.advice];
  const filters = h("div.body.filters", { onchange: apply, oninput: whenEmptied(apply) }, controls);
  return h("section.card", { "aria-label": "Alarms" }, filters, warning, list.element, rest);
}

const isNarrowed = ({ asset, q, priority }) => Boolean(asset || q || priority);

function nothing({ problem, counts }, { show, ...filters }) {
  if (problem) return empty("These filters cannot be used", problem);
  if (isNarrowed(filters)) return empty("No open alarm matches the filters");
  if (counts.all && show === "unacknowledged") return empty("Someone has every open alarm");
  if (counts.all) return empty(`No open ${show}`);
  const upload = may("operate") && h("a", { href: "#/upload" }, "Add an alarm log");
  if (session.empty) return empty("No alarms yet", upload || "Nothing has been sent to Situate.");
  return empty("No open alarms", "Alerts and reviews appear here as they are raised.");
}
