// Reports an incident by hand.

import { send } from "../api.js";
import { field, h } from "../dom.js";
import { stamp } from "../session.js";
import { changed } from "../timing.js";
import { ACTIONS } from "./badges.js";
import { openDialog } from "./dialog.js";
import { toast } from "./toast.js";
import { fullReason } from "./words.js";

let lastAsset = "";

export function reportIncident() {
  const asset = h("input", { required: true, value: lastAsset, placeholder: "plant1/unit2/pump7" });
  const text = h("input", { required: true, placeholder: "pump offline" });
  // One time for the whole form, so that sending it again after a lost answer is a repeat.
  let time;

  async function submit() {
    time ??= stamp();
    const { decisions } = await send({ time, asset: asset.value, text: text.value });
    lastAsset = asset.value;
    toast(`${ACTIONS[decisions.at(-1).action]}. ${fullReason(decisions.at(-1))}`);
    changed();
  }

  const body = [field("Asset", asset), field("What happened", text)];
  openDialog({ title: "Report an incident", verb: "Report", body, submit });
}
