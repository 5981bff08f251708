// The console's home: the open episodes, worst first.

import { getPages, query } from "../api.js";
import { empty, fill, h, heading, refill } from "../dom.js";
import { showUnacknowledged, withName } from "../frame.js";
import { icon } from "../icons.js";
import { heldCard } from "../pages/held.js";
import { modesInForce } from "../pages/live.js";
import { adviceNotes } from "../parts/advice.js";
import { assetInput } from "../parts/asset-input.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { sourcesCard } from "../parts/sources.js";
import { may, session } from "../session.js";
import { acknowledgeAll } from "./acknowledging.js";
import { alarmList } from "./list.js";
import { watch } from "./watching.js";

const PAGE = 50;
const MOST_AT_ONCE = 200;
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
  const handover = h("a.button", { href: "#/handover" }, icon("print"), "Handover");
  return h(
    "div.stack.board",
    heading("Alarms", "What needs someone now, the worst first. Repeats count as one.", handover),
    adviceNotes(signal),
    h("div.columns", alarms, h("div.stack.side", sources, inForce, held?.element)),
  );
}

async function alarmsCard(chosen, onChoice, signal) {
  const list = alarmList(() => reload(), signal);
  const views = h("div.segments", { role: "group", "aria-label": "Show" });
  const rest = h("div");
  const scope = assetInput(
    { value: chosen.asset, placeholder: "Asset or scope", "aria-label": "Asset or scope" },
    "No alarm will match.",
  );
  const words = h("input", { type: "search", value: chosen.q, maxlength: 200 });
  Object.assign(words, { placeholder: "Words or tag", ariaLabel: "Words" });
  const levels = priorityChoice(chosen, "Worst first");
  let [wanted, untaken] = [PAGE, []];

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
    const { show, ...filters } = chosen;
    const asked = JSON.stringify(chosen);
    // A filter that the server refuses leaves the filters on show, so that it can be corrected.
    const page = await getPages("alarms", { ...VIEWS[show][1], ...filters }, wanted, limited).catch(
      (error) => {
        if (error.status !== 400) throw error;
        return { items: [], total: 0, counts: {}, problem: error.message };
      },
    );
    return { ...page, asked };
  }

  function showMore() {
    wanted += 2 * PAGE;
    reload();
  }

  function draw(page) {
    if (page.asked !== JSON.stringify(chosen)) return;
    const { items, total, counts, next } = page;
    list.show(items);
    if (!isNarrowed(chosen)) showUnacknowledged(counts.unacknowledged);
    untaken = items.filter((one) => !one.acknowledged).slice(0, MOST_AT_ONCE);
    const view = ([show, [name]]) => {
      const state = { "aria-pressed": String(show === chosen.show), "data-key": `show ${show}` };
      const number = h("strong.number", counts[show]?.toLocaleString());
      return h("button", { ...state, onclick: () => choose({ show }) }, name, " ", number);
    };
    refill(views, Object.entries(VIEWS).map(view));
    const tool = (name, key, onclick) => h("button.small", { onclick, "data-key": key }, name);
    const left = `Show more (${(total - items.length).toLocaleString()} left)`;
    const all = () => withName(() => acknowledgeAll(untaken));
    const tools = [
      next && tool(left, "more", showMore),
      may("operate") && untaken.length > 1 && tool(`Acknowledge ${untaken.length}…`, "all", all),
    ].filter(Boolean);
    refill(rest, !items.length && nothing(page, chosen), tools.length > 0 && h("p.more.row", tools));
  }

  function apply(event) {
    event.preventDefault();
    choose({ asset: scope.input.value.trim(), q: words.value.trim(), ...levels.read() });
    onChoice(levels.read());
  }

  const { reload, warning } = await watch(load, draw, signal);
  const controls = [views, levels.filter, levels.order, scope.input, words, scope.advice];
  const filters = h("div.body.filters", { onchange: apply }, controls);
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
