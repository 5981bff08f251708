// The second step: how the log is read, with each correction tried on the file at once.

import { query, request } from "../api.js";
import { card, empty, fill, h } from "../dom.js";
import { count } from "../format.js";
import { openDialog } from "../parts/dialog.js";
import { released } from "../timing.js";
import { ask } from "../writes.js";
import { choiceCards, tick } from "./choices.js";
import { takeBackButton } from "./imports.js";
import { resultCards, summary } from "./result.js";
import { bytes, filePicker } from "./sending.js";
import { sentence } from "./sentence.js";

export function checkStep({ upload, items, mostBytes, onTaking, onRemove, remove, signal }) {
  const saved = `situate.upload.${upload.id}`;
  let corrections = JSON.parse(sessionStorage.getItem(saved)) ?? {};
  let outages = items.find(({ id }) => id === corrections.outages);
  corrections.outages = outages?.id;
  let asking = new AbortController();
  let clash;

  const [top, results, choices] = [h("div.body.stack"), h("div.stack"), h("div.stack")];
  const outageBody = h("div.body.stack.tight");
  const state = h("span.soft", { role: "status" });
  const failure = h("div.failure.row", { role: "alert" });
  const takeButton = h("button.primary", { onclick: confirm }, "Take the log");
  const reset = h("button.plain", { onclick: startOver }, "Undo my changes");

  /** A key of `corrections`, or a key and a name within it. An undefined value is guessed again. */
  function change(key, ...rest) {
    const value = rest.pop();
    corrections[key] = rest.length ? { ...corrections[key], [rest[0]]: value } : value;
    // What the old column's values meant says nothing about the new one's.
    if (key === "columns" && rest[0] === "state") delete corrections.state_values;
    read();
  }

  function startOver() {
    corrections = { outages: corrections.outages };
    read();
  }

  async function read() {
    asking.abort();
    const mine = AbortSignal.any([(asking = new AbortController()).signal, signal]);
    const body = JSON.stringify(corrections);
    sessionStorage.setItem(saved, body);
    reset.hidden = Object.keys(corrections).every((key) => key.startsWith("outages"));
    // Only a reading that is on show may be taken.
    takeButton.disabled = true;
    for (const part of [top, results]) part.ariaBusy = "true";
    fill(state, "Reading…");
    fill(failure);
    const headers = { "Content-Type": "application/json" };
    try {
      const options = { method: "POST", headers, body, signal: mine };
      const reading = await (await request(`uploads/${upload.id}/reading`, options)).json();
      await released;
      if (!mine.aborted) draw(reading);
    } catch (error) {
      if (!mine.aborted) failed(error, read);
    }
  }

  function draw(reading) {
    for (const part of [top, results]) part.ariaBusy = null;
    fill(top, summary(reading));
    fill(results, resultCards(reading));
    fill(choices, choiceCards(reading, corrections, change));
    const { problem, counts } = reading;
    clash = reading.clash;
    if (clash)
      top.append(
        h(
          "div.row",
          clash.imports.map((id) => takeBackButton(id, read)),
        ),
      );
    fill(state, problem ? "It cannot be taken yet." : "A log can be taken back afterwards.");
    takeButton.disabled = Boolean(problem);
    const isCounted = !problem && counts.whole && counts.alarms;
    const what = isCounted ? count(counts.alarms, "alarm") : "the log";
    fill(takeButton, clash ? `Take ${what} as well…` : `Take ${what}`);
  }

  function failed(error, retry) {
    // The file has gone, or another tab has taken it, and the page will say which.
    if (error.status === 404 || error.status === 409) return onTaking();
    fill(state);
    const again = h("button.small", { onclick: retry }, "Try again");
    return fill(failure, sentence(error.message), again);
  }

  function confirm() {
    if (!clash) return take();
    const body = h("p", sentence(clash.message));
    const submit = () => take({ anyway: true });
    return openDialog({ title: "Take this log as well?", body, verb: "Take it anyway", submit });
  }

  function take(options) {
    takeButton.disabled = true;
    fill(failure);
    const started = () => signal.aborted || onTaking();
    ask(`uploads/${upload.id}/take${query(options)}`, corrections).then(started, (error) => {
      if (!signal.aborted) failed(error, () => take(options));
    });
  }

  function setOutages(file) {
    remove(outages?.id);
    outages = file;
    drawOutages();
    change("outages", file?.id);
  }

  function drawOutages() {
    const picker = { title: "Choose a list of outages", purpose: "outages", onSent: setOutages };
    if (!outages) return fill(outageBody, filePicker({ ...picker, mostBytes, signal }));
    const drop = h("button.small", { onclick: () => setOutages(undefined) }, "Remove");
    const everywhere = (on) => change("outages_everywhere", on);
    return fill(
      outageBody,
      h("div.row.apart", h("strong", outages.name), drop),
      tick("These outages cover every asset", corrections.outages_everywhere, everywhere),
    );
  }

  fill(top, empty(null, "Reading the file…"));
  drawOutages();
  read();
  const hint = "Optional. A table with start and end lets the report tell shutdowns apart.";
  const discard = h("button", { onclick: () => onRemove(upload.id, outages?.id) }, "Discard");
  const buttons = h("div.row", reset, discard, takeButton);
  return [
    card(upload.name, bytes(upload.size), top),
    h("div.reading", results, h("div.stack", choices, card("Outages", hint, outageBody))),
    h("div.card.decide.row.apart", h("div", state, failure), buttons),
  ];
}
