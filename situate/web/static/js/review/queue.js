// The order of the reports to review, and which of them is on show.

// One report in this many is a spot check, while a round is open.
const SPOT_EVERY = 4;

const idOf = (item) => item.decision.id;
const without = (items, gone) => {
  const ids = new Set(gone.map(idOf));
  return items.filter((item) => !ids.has(idOf(item)));
};

/** The item as it stands, now that someone has answered it or it has been judged again. */
export function overtaken(item, { seen, decision, answers }, refused = item.refused) {
  return {
    ...item,
    seen,
    answers,
    refused,
    group: null,
    // A spot check is of the decision that was drawn, unless that was in a mode that never applied.
    decision: item.spot_check && decision.cause !== "late_mode" ? item.decision : decision,
    latest_mode: decision.mode,
    was: item.was ?? item.decision,
  };
}

export class Queue {
  items = [];
  at = 0;
  #sinceSpot = 0;

  get shown() {
    return this.items[this.at];
  }

  select(index) {
    this.at = Math.max(0, Math.min(index, this.items.length - 1));
  }

  alike(item) {
    return this.items.filter((one) => one === item || (item.group && one.group === item.group));
  }

  remove(group) {
    const before = without(this.items.slice(0, this.at), group).length;
    this.items = without(this.items, group);
    this.select(before);
  }

  answered(group) {
    this.#sinceSpot = group[0].spot_check ? 0 : this.#sinceSpot + 1;
    this.remove(group);
  }

  /** Puts these on show, ahead of the report that was there. */
  show(group) {
    this.remove(group);
    this.items.splice(this.at, 0, ...group);
  }

  /** Puts these next, so that the report on show does not change under someone's fingers. */
  putNext(group) {
    this.remove(group);
    this.items.splice(this.at + 1, 0, ...group);
  }

  /** Takes the server's lists. The report on show stays, and so do answers that were refused. */
  merge(reviews, checks) {
    const { shown } = this;
    const kept = this.items.filter((item) => item !== shown && item.refused);
    if (shown) kept.unshift(shown);
    const passed = this.items.slice(0, this.at).filter((one) => !one.spot_check && !one.refused);
    const ahead = without(reviews, kept);
    const behind = ahead.splice(0, passed.length);
    // Checks are spaced from the report on show, so they keep coming however far one has skipped.
    const lead = SPOT_EVERY - 1 - (shown?.spot_check ? 0 : this.#sinceSpot + (shown ? 1 : 0));
    for (const [index, check] of without(checks, kept).entries())
      ahead.splice(Math.max(lead, 0) + index * SPOT_EVERY, 0, { ...check, spot_check: true });
    this.items = [...behind, ...kept, ...ahead];
    this.select(behind.length);
  }
}
