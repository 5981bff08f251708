// The asset tree. Each row has its mode now, and its modes before and after on one time axis.

import { get, getPages } from "../api.js";
import { fill, h, options } from "../dom.js";
import { dotted, percent, scopeName, shortTime } from "../format.js";
import { icon } from "../icons.js";
import { modeBadge, tone } from "../parts/badges.js";
import { switchMode } from "../parts/mode-dialogs.js";
import { may, now, session } from "../session.js";
import { keepFresh } from "../timing.js";

const PAGE = 100;
const NEXT_FEW = 5;
const RANGES = [
  [0.25, "± 15 minutes"],
  [1, "± 1 hour"],
  [12, "± 12 hours"],
  [72, "± 3 days"],
  [336, "± 2 weeks"],
  [2160, "± 90 days"],
];

// These outlast a visit, so that the tree is found as it was left.
const opened = new Map(); // scope -> how many pages of its children are on show
let chosenHours = 0; // Until someone chooses, the range follows the changes that lie ahead.

/** The shortest range that reaches past the last of these changes' ends. */
function fittingRange(changes) {
  const ends = changes.map(({ time, end }) => new Date(end ?? time));
  // Leave a margin, or a change with no end would start at the very edge.
  const ahead = (1.1 * (Math.max(...ends) - now())) / 3_600_000;
  return ahead > 0 ? (RANGES.find(([reach]) => reach >= ahead) ?? RANGES.at(-1))[0] : 72;
}

export async function treeCard(signal) {
  const body = h("div.tree");
  let firstVisit = opened.size === 0;
  opened.set("", opened.get("") ?? 1);

  async function loadBranch(scope, period) {
    const count = (opened.get(scope) ?? 1) * PAGE;
    const branch = await getPages("assets", { scope, ...period }, count, signal);
    // Open down to the first level that offers a choice.
    if (firstVisit && branch.items.length === 1) opened.set(branch.items[0].path, 1);
    const unfolded = branch.items.filter((node) => node.has_children && opened.has(node.path));
    await Promise.all(
      unfolded.map(async (node) => (node.branch = await loadBranch(node.path, period))),
    );
    return branch;
  }

  async function load() {
    const [inForce, planned] = await Promise.all([
      get("modes", { state: "in_force", limit: 1000 }, signal),
      get("modes", { state: "planned", limit: 1000 }, signal),
    ]);
    const hours =
      chosenHours ||
      fittingRange([...inForce.items.slice(0, NEXT_FEW), ...planned.items.slice(0, NEXT_FEW)]);
    const middle = now().getTime();
    const [since, until] = [-hours, hours].map((by) =>
      new Date(middle + by * 3_600_000).toISOString(),
    );
    const branch = await loadBranch("", { since, until });
    firstVisit = false;
    const period = [Date.parse(since), Date.parse(until)];
    return {
      root: { ...branch.scope, branch },
      period,
      plans: [...inForce.items.filter(({ kinds }) => kinds), ...planned.items],
    };
  }

  function open(path, pages) {
    if (pages) opened.set(path, pages);
    else opened.delete(path);
    reload();
  }

  const draw = ({ root, period, plans }) =>
    fill(body, axis(period), h("ul", item(root, 0, { period, plans, open })));
  const reload = await keepFresh(load, draw, signal);
  const onchange = (event) => {
    chosenHours = Number(event.target.value);
    reload();
  };
  const ranges = options([[0, "Fit what is ahead"], ...RANGES], chosenHours);
  const range = h("select", { "aria-label": "Time shown", onchange }, ranges);
  const header = h("header.row.apart", h("h2", "Assets"), h("div", range));
  return h("section.card", { "aria-label": "Assets" }, header, body);
}

function item(node, depth, view) {
  const { period, plans, open } = view;
  const { path, branch } = node;
  const toggle = {
    onclick: () => open(path, branch ? 0 : 1),
    "aria-expanded": String(Boolean(branch)),
    "aria-label": `Assets in ${path}`,
    "data-key": `toggle ${path}`,
  };
  const change = {
    onclick: () => switchMode({ scope: path, from: node.mode }),
    "aria-label": `Switch ${scopeName(path)}`,
    "data-key": `switch ${path}`,
  };
  const more = { onclick: () => open(path, opened.get(path) + 1), "data-key": `more ${path}` };
  const folder =
    path && node.has_children ? h("button.plain.small", toggle, icon("chevron")) : h("span");
  const row = h(
    "div.node",
    { "data-path": path },
    h(
      "div.name",
      { "--depth": Math.max(depth - 1, 0) },
      path ? folder : null,
      h("b", scopeName(path.split("/").at(-1))),
    ),
    h("div.row.state", modeBadge(node.mode), h("div.soft", origin(node), nextPlan(node, plans))),
    strip(node.spans, period),
    may("operate") && h("button.small", change, "Switch"),
  );
  const children = branch?.items.map((child) => item(child, depth + 1, view));
  const rest = branch?.next && h("li.more", h("button.small", more, "Show more"));
  return h("li", row, branch && h("ul", children, rest));
}

function origin({ path, change }) {
  if (!change) return "default";
  if (change.scope !== path) return `from ${change.scope || "all assets"}`;
  if (change.signal && !change.end) return `by the signal ${change.signal}`;
  return dotted(change.by, change.end ? `until ${shortTime(change.end)}` : "no end set");
}

/** A running window for some alarms, or else the soonest change planned, at this path, or at one below it that has no row on show. */
function nextPlan({ path, branch }, plans) {
  const covers = (scope, below) => !scope || `${below}/`.startsWith(`${scope}/`);
  const hasRow = (scope) => branch?.items.some((child) => covers(child.path, scope));
  const [first, ...others] = plans.filter(({ scope }) => covers(path, scope) && !hasRow(scope));
  if (!first) return null;
  const below = first.scope.slice(path.length).replace(/^\//, "");
  const mode = first.kinds ? `${first.mode} for some alarms` : first.mode;
  const [verb, when] =
    first.state === "planned"
      ? [" planned", `from ${shortTime(first.time)}`]
      : ["", `until ${shortTime(first.end)}`];
  const what = `${mode}${verb}${below && ` on ${below}`} ${when}`;
  return h("p", h("strong", what), others.length > 0 && `, and ${others.length} more`);
}

function strip(spans, [since, until]) {
  const place = (time) => (Date.parse(time) - since) / (until - since);
  const said = spans.map(
    (span) => `${span.mode}, ${shortTime(span.start)} to ${shortTime(span.end)}`,
  );
  const pieces = spans.map(({ mode, start, end }, index) => {
    const usual = mode === session.default_mode;
    const [left, width] = [place(start), place(end) - place(start)].map((share) =>
      percent(share, 2),
    );
    const attributes = {
      "--left": left,
      "--width": width,
      "--tone": tone(mode),
      title: said[index],
    };
    return h(usual ? "span.span.usual" : "span.span", attributes, !usual && mode);
  });
  return h("div.strip", { role: "img", "aria-label": said.join("; ") }, pieces);
}

function axis([since, until]) {
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => {
    const left = { "--left": percent(share) };
    return share === 0.5
      ? h("span.now", left, "now")
      : h("span", left, shortTime(since + share * (until - since)));
  });
  return h("div.axis", { "aria-hidden": "true" }, h("div", ticks));
}
