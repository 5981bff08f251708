// The miss rate that the spot checks give, with its interval.

import { card, h } from "../dom.js";
import { count, percent } from "../format.js";
import { may, session } from "../session.js";

export function missRateCard({ checked, missed, of_quiet, of_attention }, open, drawMore) {
  const more =
    may("operate") &&
    !open &&
    h("button.small", { onclick: drawMore, "data-key": "draw" }, "Draw more");
  const body = h(
    "div.body.stack",
    checked
      ? [
          estimate(of_quiet, "of quiet decisions needed attention"),
          h("p.soft", `${missed} of ${count(checked, "spot check")}.`),
          of_attention && againstBudget(of_attention),
        ]
      : h("p.soft", "There is no estimate until a round of spot checks has been answered."),
    h(
      "div.row.apart",
      h("span.soft", open ? `${open} to answer in this round.` : "No spot check is waiting."),
      more,
    ),
  );
  return card("Live miss rate", "From quiet decisions drawn at random.", body);
}

function estimate({ rate, low, high }, what) {
  const scale = Math.min(1, Math.ceil(high * 10) / 10);
  const place = (share) => percent(share / scale, 1);
  return h(
    "div.stack.tight",
    h("p.figure", percent(rate, 1)),
    h("p", what),
    h(
      "div.interval",
      { "aria-hidden": "true" },
      h("span.range", { "--left": place(low), "--width": place(high - low) }),
      h("span.point", { "--left": place(rate) }),
    ),
    h("div.row.apart.soft", { "aria-hidden": "true" }, h("span", "0%"), h("span", percent(scale))),
    h("p", `95% interval: ${percent(low, 1)} to ${percent(high, 1)}`),
  );
}

function againstBudget({ rate, low, high }) {
  const budget = session.miss_budget;
  let verdict = "More spot checks are needed to tell.";
  if (low > budget) verdict = "That is over the budget.";
  if (high <= budget) verdict = "That is within the budget.";
  return h(
    "p.soft",
    `So about ${percent(rate, 1)} (${percent(low, 1)} to ${percent(high, 1)}) of what needed attention ` +
      `went quiet, against a budget of ${percent(budget, 1)}. `,
    h("strong", verdict),
  );
}
