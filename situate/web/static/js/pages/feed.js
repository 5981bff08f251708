// The newest decisions as they are made, with filters, a pause and the older ones on request.

import { get, query } from "../api.js";
import { empty, fill, h, options } from "../dom.js";
import { bindKeys, step } from "../keys.js";
import { ACTIONS } from "../parts/badges.js";
import { decisionRow } from "../parts/decision-row.js";
import { toastFailure } from "../parts/toast.js";
import { session } from "../session.js";
import { follow } from "../stream.js";

const PAGE = 50;
// A feed that is left open for weeks must not grow.
const KEPT = 200;

export async function feedCard({ action, asset, mode }, signal) {
  const filters = { action, asset, mode };
  const list = h("ol.list", { "aria-label": "Decisions" });
  const nothing = h("div");
  const state = h("span.pulse.soft");
  const pause = h("button.small", { onclick: () => setPaused(!paused) });
  const older = h(
    "footer",
    h("button.small", { onclick: () => loadOlder().catch(toastFailure) }, "Show older"),
  );
  let [paused, connected, loading] = [false, false, new AbortController()];
  let [arrived, cursor] = [[], null];

  function drawState() {
    state.classList.toggle("on", connected && !paused);
    fill(state, paused ? "Paused" : connected ? "Live" : "Connecting…");
    fill(pause, paused ? "Resume" : "Pause");
    nothing.hidden = list.childElementCount > 0;
  }

  function arrive(decisions) {
    if (!arrived.length) setTimeout(drawArrived, 100);
    // One more than fits, so that dropping it marks where the older ones begin.
    arrived = [...arrived, ...decisions].slice(-KEPT - 1);
  }

  function drawArrived() {
    for (const decision of arrived.splice(0)) {
      list.prepend(decisionRow(decision));
      list.firstChild.classList.add("fresh");
    }
    while (list.childElementCount > KEPT) {
      list.lastChild.remove();
      olderThan(list.lastChild.dataset.number);
    }
    drawState();
  }

  function olderThan(number) {
    cursor = number;
    older.hidden = !cursor;
    fill(nothing, emptyFeed(filters, cursor));
  }

  async function reload() {
    loading.abort();
    const mine = (loading = new AbortController()).signal;
    connected = false;
    const page = await get("decisions", { ...filters, limit: PAGE }, signal).catch((error) => {
      if (!mine.aborted) setPaused(true);
      throw error;
    });
    if (mine.aborted || signal.aborted) return;
    fill(list, page.items.map(decisionRow));
    olderThan(page.next);
    [arrived, paused] = [[], false];
    drawState();
    const onState = (on) => {
      if (mine.aborted) return;
      connected = on;
      drawState();
    };
    if (!document.hidden)
      follow({ after: page.latest, filters, signal: mine, onDecisions: arrive, onState });
  }

  function setPaused(wanted) {
    if (!wanted) return reload().catch(toastFailure);
    loading.abort();
    paused = true;
    return drawState();
  }

  async function loadOlder() {
    setPaused(true);
    arrived = [];
    const from = cursor;
    const page = await get("decisions", { ...filters, limit: PAGE, cursor }, signal);
    if (from !== cursor) return;
    list.append(...page.items.map(decisionRow));
    olderThan(page.next);
    drawState();
  }

  function filter(change) {
    Object.assign(filters, change);
    history.replaceState(null, "", `#/live${query(filters)}`);
    reload().catch(toastFailure);
  }

  signal.addEventListener("abort", () => loading.abort());
  // A browser gives a server six connections, so a tab that nobody sees hands its own back.
  const onVisibility = () => (document.hidden ? loading.abort() : paused || setPaused(false));
  document.addEventListener("visibilitychange", onVisibility, { signal });
  bindKeys(
    { j: () => step(list, 1), k: () => step(list, -1), p: () => setPaused(!paused) },
    signal,
  );
  await reload();
  const header = h("header.filters", filterControls(filters, filter), state, pause);
  return h("section.card", { "aria-label": "Feed" }, header, list, nothing, older);
}

function filterControls({ action = "", asset, mode }, filter) {
  const segments = [["", "All"], ...Object.entries(ACTIONS)].map(([value, name]) => {
    const onclick = ({ currentTarget }) => {
      for (const button of segments) button.ariaPressed = String(button === currentTarget);
      filter({ action: value });
    };
    return h("button", { "aria-pressed": String(value === action), onclick }, name);
  });
  const modes = options([["", "Any mode"], ...session.modes.map((name) => [name, name])], mode);
  const by = (name) => (event) => filter({ [name]: event.target.value.trim() });
  return [
    h("div.segments", { role: "group", "aria-label": "Action" }, segments),
    h("input", {
      value: asset,
      placeholder: "Asset or scope",
      "aria-label": "Asset or scope",
      onchange: by("asset"),
    }),
    h("select", { "aria-label": "Mode", onchange: by("mode") }, modes),
  ];
}

function emptyFeed(filters, more) {
  if (more) return empty("No recent decision matches", "There may be older ones.");
  if (Object.values(filters).some(Boolean))
    return empty("No decision matches", "New ones will appear here.");
  const how = [
    "Report an incident above, or send events to ",
    h("code", "POST /api/v1/events"),
    ".",
  ];
  return empty("No decisions yet", how);
}
