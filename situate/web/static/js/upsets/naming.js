// @ts-check
// The forms that name an upset together with those like it, and that take a name back.

import { get } from "../api.js";
import { field, h } from "../dom.js";
import { count, dotted, percent, scopeName, time } from "../format.js";
import { openDialog } from "../parts/dialog.js";
import { toast } from "../parts/toast.js";
import { stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { newSubmission, write } from "../writes.js";

/** @param {Api<"UpsetInFull">} upset */
export function nameForm(upset) {
  const value = upset.diagnosis ?? upset.looks_like;
  const name = h("input", {
    value,
    list: "names",
    required: true,
    maxlength: 200,
    pattern: ".*\\S.*",
  });
  const names = h(
    "datalist",
    { id: "names" },
    upset.names.map((one) => h("option", { value: one })),
  );
  const note = h("textarea", { rows: 2, placeholder: "Optional" }, upset.named?.note);
  const others = upset.unnamed
    .filter((one) => one.upset !== upset.upset)
    .map((one) => [one, h("input", { type: "checkbox" })]);
  const rows = others.map(([{ unit, since, score }, box]) =>
    h(
      "li",
      h("label", box, h("span", dotted(scopeName(unit), time(since), `${percent(score)} alike`))),
    ),
  );
  const seen = new Map([upset, ...upset.unnamed].map((one) => [one.upset, one.seen]));
  let submission = newSubmission();

  async function submit() {
    const chosen = [upset, ...others.filter(([, box]) => box.checked).map(([one]) => one)];
    const said = {
      type: "diagnosis",
      name: name.value.trim(),
      time: stamp(),
      by: userName(),
      submission,
    };
    const events = chosen.map(({ upset: id }) => ({
      ...said,
      upset: id,
      seen: seen.get(id),
      note: (id === upset.upset && note.value.trim()) || undefined,
    }));
    const results = await write(events).finally(changed);
    const refused = results.filter(({ problem }) => problem);
    if (!refused.length) return toast(`Named ${count(events.length, "upset")} “${said.name}”.`);
    // The message says what a colleague has called it, so saving again is a knowing change.
    const own = results[0].status === "conflict";
    if (own) {
      seen.set(upset.upset, results[0].seen);
      note.value ||= (await get("upset", { id: upset.upset })).named?.note ?? "";
    }
    const saved = refused.length < events.length ? `Named ${events.length - refused.length}. ` : "";
    throw new Error(saved + refused[0].problem + (own ? " Save again to replace that name." : ""));
  }

  const body = h(
    "div.stack",
    { oninput: () => (submission = newSubmission()) },
    field("What it was", name, "Use the same name each time, such as “cooling water lost”."),
    names,
    field("What was done", note, "It is shown the next time."),
    rows.length > 0 && [
      h("h3", "Give the same name to these similar upsets"),
      h("ul.chosen", rows),
    ],
  );
  openDialog({ title: "Name this upset", verb: "Save", body, submit });
}

/** @param {Api<"UpsetInFull">} answer */
export function withdrawForm({ named }) {
  const submission = newSubmission();
  async function submit() {
    const event = {
      type: "retract",
      diagnosis: named.id,
      time: stamp(),
      by: userName(),
      submission,
    };
    const [{ problem }] = await write([event]).finally(changed);
    if (problem) throw new Error(problem);
    toast("Withdrew the name.");
  }
  const body = h("p", `This upset will no longer teach Situate what “${named.name}” looks like.`);
  openDialog({ title: "Withdraw this name", verb: "Withdraw", body, submit });
}
