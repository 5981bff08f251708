// The newest decisions as they are made, with filters, a pause and the older ones on request.

import { get, query } from "../api.js";
import { anyOf, empty, fill, h } from "../dom.js";
import { bindKeys, step } from "../keys.js";
import { assetInput } from "../parts/asset-input.js";
import { ACTIONS } from "../parts/badges.js";
import { decisionRow } from "../parts/decision-row.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { toastFailure } from "../parts/toast.js";
import { session } from "../session.js";
import { follow } from "../stream.js";
import { keepFresh } from "../timing.js";

const PAGE = 50;
// A feed that is left open for weeks must not grow.
const KEPT = 200;
const PATIENCE = 15_000;

/** The controls change `filters` in place, and then call `onFilter`. */
export async function feedCard(filters, withHistory, onFilter, signal) {
  const list = h("ol.list", { "aria-label": "Decisions" });
  const nothing = h("div");
  const state = h("span.pulse.soft");
  const pause = h("button.small", { onclick: togglePause });
  const showOlder = h("button.small", { onclick: loadOlder }, "Show older");
  const older = h("footer", { hidden: true }, showOlder);
  let [paused, connected, loading] = [false, false, new AbortController()];
  let [arrived, cursor] = [[], null];
  // One imported log would push everything current off the feed.
  const past = h("input", { type: "checkbox", checked: withHistory, onchange: () => filter({}) });
  const levels = priorityChoice(filters, "Newest first");
  const wanted = () => ({ ...filters, history: past.checked });

  function drawState() {
    state.classList.toggle("on", connected && !paused);
    fill(state, paused ? "Paused" : connected ? "Live" : "Connecting…");
    fill(pause, paused ? "Resume" : "Pause");
    fill(showOlder, filters.sort ? "Show more" : "Show older");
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
    fill(nothing, emptyFeed(filters, cursor, past.checked));
  }

  /** Stops whatever was loading, so that its answer cannot land among newer rows. */
  function takeOver() {
    loading.abort();
    loading = new AbortController();
    arrived = [];
    return AbortSignal.any([loading.signal, signal]);
  }

  function loadPage(from, mine) {
    const patience = AbortSignal.any([mine, AbortSignal.timeout(PATIENCE)]);
    return get("decisions", { ...wanted(), limit: PAGE, cursor: from }, patience);
  }

  async function reload() {
    const mine = takeOver();
    [paused, connected] = [false, false];
    drawState();
    const page = await loadPage(null, mine).catch((error) => mine.aborted || failed(error, mine));
    if (mine.aborted || !page) return;
    fill(list, page.items.map(decisionRow));
    olderThan(page.next);
    // New decisions arrive at the top, so a feed in another order stands still.
    paused = Boolean(filters.sort);
    drawState();
    if (paused || document.hidden) return;
    const setConnected = (on) => {
      if (mine.aborted) return;
      connected = on;
      drawState();
    };
    const onOpen = () => setConnected(true);
    follow({
      after: page.latest,
      filters: wanted(),
      signal: mine,
      onOpen,
      onDecisions: arrive,
    }).then(() => {
      setConnected(false);
      // Start from the store again, since a failover may have taken away rows that are on show.
      reloadSoon(mine);
    });
  }

  function reloadSoon(mine) {
    setTimeout(() => mine.aborted || reload(), 1000);
  }

  // An outage must not leave the feed paused, so it keeps trying unless the filter is refused.
  function failed(error, mine) {
    const refused = error.status === 400;
    fill(nothing, empty(error.message, refused ? "Change the filter." : "Trying again…"));
    if (refused) setPaused(true);
    else reloadSoon(mine);
  }

  function setPaused(wanted) {
    if (!wanted) return reload();
    loading.abort();
    paused = true;
    return drawState();
  }

  function togglePause() {
    if (!filters.sort) return setPaused(!paused);
    levels.order.value = "";
    return filter(levels.read());
  }

  async function loadOlder() {
    setPaused(true);
    const mine = takeOver();
    const page = await loadPage(cursor, mine).catch((error) => mine.aborted || toastFailure(error));
    if (mine.aborted || !page) return;
    list.append(...page.items.map(decisionRow));
    olderThan(page.next);
    drawState();
  }

  function filter(change) {
    Object.assign(filters, change);
    history.replaceState(
      null,
      "",
      `#/live${query({ ...filters, history: past.checked ? 1 : "" })}`,
    );
    // The rows on show answer the old filter, so they go even if no new ones can be had.
    fill(list);
    fill(nothing, empty(null, "Not loaded yet."));
    older.hidden = true;
    reload();
    onFilter();
  }

  // A browser gives a server six connections, so a tab that nobody sees hands its own back.
  const onVisibility = () => (document.hidden ? loading.abort() : paused || setPaused(false));
  document.addEventListener("visibilitychange", onVisibility, { signal });
  bindKeys({ j: () => step(list, 1), k: () => step(list, -1), p: togglePause }, signal);
  await reload();
  const path = assetInput(
    {
      value: filters.asset,
      placeholder: "Asset or scope",
      "aria-label": "Asset or scope",
      onchange: ({ target }) => filter({ asset: target.value.trim() }),
    },
    "An empty feed does not mean that all is well.",
  );
  keepFresh(path.recheck, () => {}, signal);
  for (const select of [levels.filter, levels.order]) select.onchange = () => filter(levels.read());
  const controls = [filterControls(filters, path.input, filter), levels.filter, levels.order];
  const header = h(
    "header.filters",
    controls,
    h("label.choice", past, "History"),
    state,
    pause,
    path.advice,
  );
  return h("section.card", { "aria-label": "Feed" }, header, list, nothing, older);
}

function filterControls({ action, mode }, pathInput, filter) {
  const segments = [["", "All"], ...Object.entries(ACTIONS)].map(([value, name]) => {
    const onclick = ({ currentTarget }) => {
      for (const button of segments) button.ariaPressed = String(button === currentTarget);
      filter({ action: value });
    };
    return h("button", { "aria-pressed": String(value === action), onclick }, name);
  });
  const onchange = ({ target }) => filter({ mode: target.value });
  return [
    h("div.segments", { role: "group", "aria-label": "Action" }, segments),
    pathInput,
    h("select", { "aria-label": "Mode", onchange }, anyOf("Any mode", session.modes, mode)),
  ];
}

function emptyFeed({ sort, ...filters }, more, withHistory) {
  if (more) return empty("No recent decision matches", "There may be older ones.");
  if (Object.values(filters).some(Boolean))
    return empty("No decision matches", "New ones will appear here.");
  const how = [
    "Report an incident above, or send events to ",
    h("code", "POST /api/v1/events"),
    ".",
    !withHistory && !session.empty && " Tick History to see what was imported from logs.",
  ];
  return empty("No decisions yet", how);
}
