// @ts-check
// Every upset, newest first.

import { get, query } from "../api.js";
import { empty, field, fill, h, heading } from "../dom.js";
import { count, dotted, scopeName, time, upsetLink } from "../format.js";
import { assetInput } from "../parts/asset-input.js";
import { modeBadge } from "../parts/badges.js";
import { alarmTitle } from "../parts/naming.js";
import { toastFailure } from "../parts/toast.js";
import { keep, kept } from "../place.js";
import { standing } from "./wording.js";

const PAGE = 25;

export async function upsetsPage({ asset }, signal) {
  const [list, footer] = [h("ol.list", { "aria-label": "Upsets" }), h("footer")];

  async function load(until, limit) {
    const { items, next } = await get("upsets", { asset, until, limit }, signal);
    list.append(...items.map(row));
    keep("wanted", Math.min(Math.max(list.childElementCount, PAGE), 1000));
    const onclick = () => fill(footer) && load(next, PAGE).catch(toastFailure);
    fill(
      footer,
      !list.firstChild &&
        empty("No upsets", "An upset is three kinds of alarm that begin together on one unit."),
      next && h("button.small", { onclick }, "Show older"),
    );
  }

  await load(null, kept("wanted") ?? PAGE);
  const scope = assetInput({ value: asset, placeholder: "All assets" }, "No upset will match.");
  const onchange = () => location.assign(`#/upsets${query({ asset: scope.input.value.trim() })}`);
  return h(
    "div.stack",
    heading("Upsets", "Each is one thing going wrong on one unit, seen as many alarms."),
    h(
      "section.card",
      h("div.body", { onchange }, field("Unit", scope.input), scope.advice),
      list,
      footer,
    ),
  );
}

/** @param {Api<"Upset">} upset */
function row(upset) {
  const { upset: id, unit, since, mode, alarms, kinds, first } = upset;
  return h(
    "li.stack.tight",
    h(
      "div.row",
      h("a", { href: upsetLink(id) }, h("strong", dotted(scopeName(unit), time(since)))),
      modeBadge(mode),
      h("span.soft", `${count(alarms, "alarm")} of ${kinds} kinds`),
    ),
    h("p.soft.clamp", "First out: ", dotted(...first.slice(0, 3).map(alarmTitle))),
    h("p", standing(upset)),
  );
}
