// Reports an incident by hand.

import { field, h } from "../dom.js";
import { stamp } from "../session.js";
import { changed } from "../timing.js";
import { send } from "../writes.js";
import { assetInput } from "./asset-input.js";
import { ACTIONS } from "./badges.js";
import { openDialog } from "./dialog.js";
import { toast } from "./toast.js";
import { fullReason } from "./words.js";

let lastAsset = "";

export function reportIncident() {
  const asset = assetInput(
    { required: true, value: lastAsset, placeholder: "plant1/unit2/pump7" },
    "Reporting it adds a new one, and a mistyped path may be in another mode.",
  );
  const text = h("input", { required: true, placeholder: "pump offline" });
  const ongoing = h("input", { type: "checkbox" });
  // Each wording keeps its first time, so that sending it again after a lost answer is a repeat.
  const events = new Map();

  async function submit() {
    const report = { asset: asset.input.value, text: text.value, ongoing: ongoing.checked };
    const key = JSON.stringify(report);
    if (!events.has(key)) events.set(key, { ...report, time: stamp() });
    const decision = (await send(events.get(key))).decisions.at(-1);
    lastAsset = decision.asset;
    toast(`${ACTIONS[decision.action]}. ${fullReason(decision)}`);
    changed();
  }

  const about = "It stays open until it is cleared, and is judged again when the mode changes.";
  const body = [
    field("Asset", asset.input),
    asset.advice,
    field("What happened", text),
    h("label.choice", ongoing, h("span", "Ongoing"), h("small.soft", about)),
  ];
  openDialog({ title: "Report an incident", verb: "Report", body, submit });
}
