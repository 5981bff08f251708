// The logs that have been taken, and the way to take a mistaken one back.

import { get } from "../api.js";
import { card, field, h } from "../dom.js";
import { count, dotted, fullTime } from "../format.js";
import { openDialog } from "../parts/dialog.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";

const nameOf = ({ files }) => files[0] + (files.length > 1 ? ` and ${files.length - 1} more` : "");

const about = (one) =>
  dotted(
    `${count(one.alarms, "alarm")} from ${fullTime(one.first)} to ${fullTime(one.last)}`,
    `taken ${fullTime(one.time)}${one.by ? ` by ${one.by}` : ""}`,
  );

export async function importsCard(signal) {
  const { items } = await get("imports", {}, signal);
  const again = () => dispatchEvent(new Event("hashchange"));
  const rows = items.map((one) =>
    h(
      "li.row.apart",
      h("div", h("strong", nameOf(one)), h("p.soft", about(one))),
      one.taken_back
        ? h("span.label", "Taken back")
        : takeBackButton(one.import, again, "Take back"),
    ),
  );
  return rows.length > 0 && card("Logs taken", null, h("ul.list", rows));
}

export function takeBackButton(id, onDone, words = `Take back ${id}`) {
  async function onclick() {
    const one = (await get("imports")).items.find((item) => item.import === id);
    const [reason, submission] = [h("input"), newSubmission()];
    const effect = "Its alarms will count nowhere. They stay in the store, and still verify.";
    async function submit() {
      const event = { type: "retract", import: id, reason: reason.value || undefined };
      const [{ problem }] = await write([{ ...event, time: stamp(), by: userName(), submission }]);
      if (problem) throw new Error(problem);
      changed();
      onDone();
    }
    const body = [h("p.soft", about(one)), h("p", effect), field("Reason", reason)];
    openDialog({ title: `Take back ${nameOf(one)}?`, body, verb: "Take it back", submit });
  }
  return h("button.small", { onclick }, `${words}…`);
}
