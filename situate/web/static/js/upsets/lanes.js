// @ts-check
// An upset's sequence: a lane for each alarm against time.

import { h } from "../dom.js";
import { percent } from "../format.js";
import { kindLink } from "../kinds/wording.js";
import { alarmTitle } from "../parts/naming.js";

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

/** The seconds that these upsets take to unfold. They share a scale, so that they can be compared. */
export function lengthOf(...upsets) {
  const spans = upsets.flatMap(({ lanes }) => lanes.flatMap((lane) => lane.spans));
  return 60 * Math.ceil((1.15 * Math.max(45, ...spans.map(([start]) => start))) / 60);
}

/** An alarm that `other` does not have is marked with `apart`. */
export function lanes(upset, length, other, apart) {
  const shared = other && new Set(other.lanes.map(({ name }) => name));
  const rows = upset.lanes.map((lane) => {
    const [[onset]] = lane.spans;
    const isApart = shared && !shared.has(lane.name);
    const bars = lane.spans.map(([start, stop]) => {
      const [from, to] = [Math.max(start, 0), Math.min(stop, length)];
      return h("span", {
        "--left": percent(from / length, 2),
        "--width": percent((to - from) / length, 2),
      });
    });
    const when = onset < 0 ? "stood" : `+${clock(onset)}`;
    return h(
      ["li", lane.first && "first", isApart && "apart", onset < 0 && "stood"]
        .filter(Boolean)
        .join("."),
      h(
        "div",
        h(
          "a.clamp",
          { href: kindLink(lane.kind), "data-key": `${upset.upset} ${lane.kind}` },
          alarmTitle(lane),
        ),
        h(
          "p.row.soft",
          h("span.number", when),
          lane.asset?.slice(upset.unit.length).replace(/^\//, ""),
          lane.raises > 1 && h("span", `${lane.raises} times`),
          lane.first && h("span.label", "First out"),
          isApart && h("span.label", apart),
        ),
      ),
      h("div.lane", { role: "img", "aria-label": `In alarm from ${when}` }, bars),
    );
  });
  const ticks = [0, length / 2, length].map((seconds) => h("span", clock(seconds)));
  return h(
    "ol.lanes",
    h("li.soft", { "aria-hidden": "true" }, h("div"), h("div.ticks.number", ticks)),
    rows,
  );
}
