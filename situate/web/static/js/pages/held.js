// The open incidents that are quiet only until their mode or their ruling ends.

import { getPages } from "../api.js";
import { card, empty, fill, h, refill } from "../dom.js";
import { auditLink, fromNow, moreLabel } from "../format.js";
import { prospectBadge } from "../parts/badges.js";
import { alarmBlock } from "../parts/naming.js";
import { clearButton } from "../parts/ongoing.js";
import { briefReason } from "../parts/words.js";
import { keepFresh } from "../timing.js";

const FIRST = 20;
const MORE = 100;

/** Gives the card, and `refilter` to call when `filters` has changed. */
export async function heldCard(filters, signal) {
  // The list is kept from one drawing to the next, so that it stays scrolled to where it was.
  const list = h("ul.list", { tabindex: 0, "aria-label": "Held incidents" });
  const [about, total, rest] = [h("span"), h("span.count"), h("footer.stack.tight")];
  let wanted = FIRST;

  // All of these are quiet, so the feed's filter by action does not apply.
  async function load() {
    const { asset, mode, priority, sort } = filters;
    const asked = { asset, mode, priority, sort };
    const page = await getPages("held", asked, wanted, signal).catch((error) => {
      if (error.status !== 400) throw error;
      return { items: [], total: 0, complete: true };
    });
    const where = [asset && `under ${asset}`, mode && `in ${mode}`, priority && "at that priority"];
    return { ...page, where: where.filter(Boolean) };
  }

  function draw({ items, total: all, complete, where }) {
    const onclick = () => {
      wanted = list.childElementCount + MORE;
      reload();
    };
    const more = moreLabel(all, items);
    fill(about, `${["Open now", ...where].join(" ")}, and raised once their mode or ruling ends.`);
    fill(total, all || null);
    refill(list, items.map(heldRow));
    refill(
      rest,
      !all && empty(where.length ? "Nothing held matches the filter" : "Nothing is held"),
      all > items.length && h("div", h("button.small", { onclick, "data-key": "held" }, more)),
      !complete && h("p.soft", "Only the newest open incidents were checked."),
    );
    list.hidden = !all;
  }

  const reload = await keepFresh(load, draw, signal);
  const element = card("Held quiet", about, list, rest);
  element.querySelector("h2").append(" ", total);
  const refilter = () => {
    wanted = FIRST;
    reload();
  };
  return { element, refilter };
}

function heldRow({ decision, until, then }) {
  const link = { href: auditLink(decision), "data-key": decision.id };
  const when = until ? fromNow(until) : "when it ends";
  return h(
    "li.held",
    alarmBlock(decision, link, briefReason(decision)),
    h("div.prospects", prospectBadge(then.action, when), clearButton(decision)),
  );
}
