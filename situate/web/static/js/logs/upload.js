// Day one: send an alarm log, check how it is read, and have it taken as history.

import { get, query, request } from "../api.js";
import { card, empty, h, heading } from "../dom.js";
import { toastFailure } from "../parts/toast.js";
import { may, session } from "../session.js";
import { checkStep } from "./check.js";
import { importsCard } from "./imports.js";
import { bytes, filePicker } from "./sending.js";
import { sentence } from "./sentence.js";
import { takeStep } from "./take.js";

const STEPS = ["Choose", "Check", "Take"];
const STATES = {
  waiting: "not taken yet",
  queued: "being taken",
  taking: "being taken",
  taken: "taken",
  failed: "not finished",
};

// The address names the upload, so a reload comes back to the same step.
const address = (id, more) => `#/upload${query({ id, ...more })}`;

export async function uploadPage({ id, again }, signal) {
  if (!may("operate")) {
    const why = `Adding a log needs the operate role, and yours is ${session.role}.`;
    return frame(0, h("div.card", empty("You cannot add a log", why)));
  }
  const { items, most_bytes: mostBytes } = await get("uploads", {}, signal);
  const upload = items.find((one) => one.id === id);
  if (!upload)
    return frame(0, [chooseStep(items, mostBytes, Boolean(id), signal), await importsCard(signal)]);
  if (upload.state === "waiting" || (upload.state === "failed" && again)) {
    const onTaking = () => {
      history.replaceState(null, "", address(id));
      dispatchEvent(new Event("hashchange"));
    };
    const onRemove = (...ids) => remove(...ids).then(() => (location.hash = address()));
    return frame(1, checkStep({ upload, items, mostBytes, onTaking, onRemove, remove, signal }));
  }
  return frame(2, takeStep(upload, address(id, { again: 1 }), signal));
}

async function remove(...ids) {
  for (const id of ids.filter(Boolean)) {
    const gone = (error) => error.status === 404 || toastFailure(error);
    await request(`uploads/${id}`, { method: "DELETE" }).catch(gone);
  }
}

function frame(step, content) {
  const steps = STEPS.map((name, index) =>
    h("li", { "aria-current": index === step && "step" }, h("span.count", index + 1), name),
  );
  const title = session.empty ? "Start with an alarm log" : "Add a log";
  const words = "It is taken as history, so it pages nobody.";
  return h("div.stack.upload", heading(title, words, h("ol.steps", steps)), content);
}

function chooseStep(items, mostBytes, isLost, signal) {
  const onSent = ({ id }) => (location.hash = address(id));
  const lost =
    "the server no longer has that file: it has restarted, or an hour has passed. " +
    "Send the file again. Whatever was taken before will not count twice";
  const formats = `CSV, TSV, Excel, JSON or JSON Lines, also gzipped, up to ${bytes(mostBytes)}.`;
  const body = h(
    "div.body.stack",
    filePicker({ title: "Choose a log", purpose: "log", mostBytes, onSent, signal }),
    h("p.soft", `${formats} Nothing enters the store until you have seen how it is read.`),
  );
  const intro = "An export from your alarm system, as it is. It needs no labels and no set-up.";
  return [
    isLost && h("div.note", h("div", sentence(lost))),
    card("Your alarm log", intro, body),
    items.length > 0 && card("Files on the server", null, h("ul.list", items.map(fileRow))),
  ];
}

function fileRow({ id, name, size, state, purpose }) {
  const onclick = () => remove(id).then(() => dispatchEvent(new Event("hashchange")));
  const what = purpose === "log" ? h("a", { href: address(id) }, name) : name;
  const removable = state === "waiting" || state === "failed";
  return h(
    "li.row.apart",
    h("div", h("strong", what), h("p.soft", `${bytes(size)} · ${STATES[state]}`)),
    removable && h("button.small", { onclick, "aria-label": `Remove ${name}` }, "Remove"),
  );
}
