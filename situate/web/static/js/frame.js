// The bar above every page, and the warning under it when what is on show may be stale.

import { signIn } from "./api.js";
import { field, fill, h } from "./dom.js";
import { shortTime } from "./format.js";
import { icon } from "./icons.js";
import { showKeys } from "./keys.js";
import { kindLink } from "./kinds/wording.js";
import { openDialog } from "./parts/dialog.js";
import { alarmWords } from "./parts/naming.js";
import { toastNote } from "./parts/toast.js";
import { giveName, loadSession, session, userName } from "./session.js";
import { keepFresh } from "./timing.js";

const TABS = [
  ["alarms", "Alarms", "bell"],
  ["live", "Live", "live"],
  ["modes", "Modes", "modes"],
  ["review", "Review", "queue"],
  ["kinds", "Kinds", "kinds"],
  ["defects", "Defects", "wrench"],
  ["report", "Report", "chart"],
  ["search", "Search", "search"],
];
const PARENTS = {
  "alarms/": "alarms",
  handover: "alarms",
  audit: "live",
  case: "search",
  upsets: "alarms",
  upset: "alarms",
  defect: "defects",
  upload: "report",
};
const shownName = h("span");
const counts = { alarms: h("span.count"), review: h("span.count"), defects: h("span.count") };

/** The Alarms page hears of a change before the bar does, and the two must agree. */
export const showUnacknowledged = (number) => fill(counts.alarms, capped(number));

export async function drawFrame() {
  fill(shownName, userName() ?? "Your name");
  const tabs = TABS.map(([page, title, picture]) =>
    h("a", { href: `#/${page}` }, icon(picture), title, counts[page]),
  );
  const skip = () => document.getElementById("page").focus();
  fill(
    document.getElementById("bar"),
    h("button.skip", { onclick: skip }, "Skip to the page"),
    h(
      "a.brand",
      { href: "#/alarms" },
      h("img", { src: "static/icon.svg", alt: "", width: 26 }),
      "Situate",
    ),
    h("nav", { "aria-label": "Pages" }, tabs),
    session.banner && h("span.banner.soft", { title: session.banner }, session.banner),
    h(
      "div.tools",
      h("button.plain.keys", { onclick: showKeys }, "Keys", h("kbd", "?")),
      h("button.plain.who", { onclick: () => showUser() }, icon("person"), shownName),
    ),
  );
  const draw = (error) => {
    if (error?.status === 401) location.reload();
    warn(error ? [stale(error)] : session.problems);
    showUnacknowledged(session.unacknowledged);
    fill(counts.review, capped(session.current_to_review));
    fill(counts.defects, capped(session.overdue));
    tellOfOverruling();
  };
  await keepFresh(() => loadSession().catch((error) => error), draw, new AbortController().signal);
}

function tellOfOverruling() {
  const told = JSON.parse(localStorage.getItem("situate.overruled") ?? "[]");
  const own = session.overruled.filter(
    (one) => one.author === userName() && !told.includes(one.ruling),
  );
  if (!own.length || document.hidden) return;
  for (const one of own)
    toastNote(
      [
        `${one.by} has overruled your answer for `,
        h("a", { href: kindLink(one.kind) }, alarmWords(one)),
        ".",
      ],
      true,
    );
  localStorage.setItem(
    "situate.overruled",
    JSON.stringify([...own.map((one) => one.ruling), ...told].slice(0, 500)),
  );
}

const capped = (number) => (number > 999 ? "999+" : number || null);

function stale(error) {
  return `Not up to date since ${shortTime(session.time)}. ${error.message}`;
}

function warn(messages) {
  const trouble = document.getElementById("trouble");
  // A screen reader reads this region out at each change, so leave it alone while it is true.
  if (trouble.textContent !== messages.join(""))
    fill(
      trouble,
      messages.map((text) => h("p", text)),
    );
}

export function markPage(name) {
  for (const link of document.querySelectorAll("#bar nav a")) {
    if (link.hash === `#/${PARENTS[name] ?? name}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
}

/** Acts at once if the user has a name, or else once they have given one. */
export function withName(act) {
  if (userName()) act();
  else showUser().addEventListener("close", () => userName() && act());
}

function showUser() {
  if (session.name) {
    const body = h("p", `You are signed in as ${session.name}, with the ${session.role} role.`);
    const submit = () => {
      signIn(null);
      location.reload();
    };
    return openDialog({ title: "Your token", body, verb: "Sign out", submit });
  }
  const input = h("input", {
    value: userName(),
    maxlength: 200,
    required: true,
    pattern: ".*\\S.*",
  });
  const body = field("Name", input, "It is recorded with what you do, and colleagues see it.");
  const submit = () => {
    giveName(input.value.trim());
    fill(shownName, userName());
  };
  return openDialog({ title: "Who is on shift?", body, verb: "Save", submit });
}
