// The alarm report of the store, shown as the very file that can be downloaded and sent on.

import { query, request } from "../api.js";
import { empty, field, fill, h, heading } from "../dom.js";
import { icon } from "../icons.js";
import { loadSession, may, session } from "../session.js";

export async function reportPage({ since, until, asset }, signal) {
  const add = may("operate") && h("a.button", { href: "#/upload" }, icon("upload"), "Add a log");
  const about = "How many alarms there are, and which few make most of them.";
  await loadSession();
  if (session.empty) {
    const nothing = empty("No alarms yet", "Add an alarm log to see its report here.");
    return h("div.stack", heading("Report", about, add), h("div.card", nothing));
  }
  const save = h("a.button", { hidden: true, download: "alarm-report.html" });
  fill(save, icon("download"), "Download");
  const shown = h("div.card.alarm-report", { role: "status" }, empty(null, "Counting the alarms…"));

  async function load() {
    // The server cuts the period at the plant's midnight, by which it also counts the days.
    const ask = (first_look) =>
      request(`report/page${query({ since, until, asset, first_look })}`, { signal });
    const reply = await ask(true);
    let page = await reply.text();
    const { frame, show } = reportFrame(page, signal);
    fill(shown, frame);
    if (reply.headers.get("Situate-Unfinished") === "true") {
      page = await (await ask()).text();
      show(page);
    }
    // Opened in a tab, an address of this type is saved, and never shown as one of the console's.
    save.href = URL.createObjectURL(new Blob([page], { type: "application/octet-stream" }));
    signal.addEventListener("abort", () => URL.revokeObjectURL(save.href));
    save.hidden = false;
  }

  const failed = (error) => {
    const again = h("footer", h("button", { onclick: () => load().catch(failed) }, "Try again"));
    fill(shown, empty("The report cannot be shown", error.message), again);
  };
  load().catch(failed);
  const teach = h("a.button.primary", { href: "#/kinds" }, "Answer the commonest kinds");
  return h(
    "div.stack",
    heading("Report", about, add, save, teach),
    selection({ since, until, asset }),
    shown,
  );
}

function reportFrame(first, signal) {
  let page = first;
  function show(later) {
    page = later;
    // A sandbox has no origin to name.
    frame.contentWindow?.postMessage(page, "*");
  }
  const frame = h("iframe", {
    title: "Alarm report",
    src: "report-frame",
    sandbox: "allow-scripts",
    onload: () => show(page),
  });
  const resize = ({ source, data }) => {
    if (source === frame.contentWindow) frame.style.height = `${Number(data)}px`;
  };
  addEventListener("message", resize, { signal });
  return { frame, show };
}

function selection({ since, until, asset }) {
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = `#/report${query(Object.fromEntries(new FormData(event.target)))}`;
  };
  const day = (name, value) => h("input", { type: "date", name, value, max: "2999-12-31" });
  return h(
    "details.selection",
    { open: Boolean(since || until || asset) },
    h("summary", "Choose a period or a part of the plant"),
    h(
      "form.fields",
      { onsubmit },
      field("From", day("since", since)),
      field("Before", day("until", until)),
      field("Asset or scope", h("input", { name: "asset", value: asset })),
      h("button", "Show"),
    ),
  );
}
