// The cases that look mislabelled. Each leads to its own page, where it can be retracted.

import { get, query } from "../api.js";
import { card, h, refill } from "../dom.js";
import { count, dotted } from "../format.js";
import { keepFresh } from "../timing.js";

const LISTED = 10;
const SECONDS_BETWEEN_LOOKS = 60;

/** It fills in by itself, since working it out must not hold up the queue. */
export function mislabelledCard(signal) {
  const holder = h("div");
  const draw = ({ items }) => refill(holder, items.length > 0 && listCard(items));
  const load = () => get("mislabelled", {}, signal);
  keepFresh(load, draw, signal, SECONDS_BETWEEN_LOOKS).catch((error) =>
    refill(
      holder,
      h("p.soft", `The cases could not be checked for wrong labels. ${error.message}`),
    ),
  );
  return holder;
}

function listCard(items) {
  const rows = items
    .slice(0, LISTED)
    .map(({ id, text, mode, label, looks_like, silence_cost, of }) =>
      h(
        "li.stack.tight",
        h("a.clamp", { href: `#/case${query({ id })}`, "data-key": id }, text),
        h("span.soft", dotted(mode, `“${label}”, but looks like “${looks_like}”`)),
        silence_cost > 0 &&
          h("span", `Keeps ${silence_cost} of ${of} quiet cases from going quiet.`),
      ),
    );
  const more = items.length - LISTED;
  const rest = more > 0 && h("li.soft", `${count(more, "more case")}: situate status --json`);
  const about = "Open one to check it, and retract it only if its label is wrong.";
  return card("Cases that look mislabelled", about, h("ul.list", rows, rest));
}
