// Starts the console, and shows the page that the address names.

import { episodePage } from "./alarms/episode.js";
import { handoverPage } from "./alarms/handover.js";
import { alarmsPage } from "./alarms/page.js";
import { defectPage, defectsPage } from "./defects/pages.js";
import { empty, fill, h } from "./dom.js";
import { drawFrame, markPage } from "./frame.js";
import { bindKeys, showKeys } from "./keys.js";
import { kindsPage } from "./kinds/page.js";
import { reportPage } from "./logs/report.js";
import { uploadPage } from "./logs/upload.js";
import { auditPage } from "./pages/audit.js";
import { casePage } from "./pages/case.js";
import { livePage } from "./pages/live.js";
import { modesPage } from "./pages/modes.js";
import { reviewPage } from "./pages/review.js";
import { searchPage } from "./pages/search.js";
import { signInPage } from "./pages/sign-in.js";
import { keep, kept } from "./place.js";
import { loadSession, may, session } from "./session.js";
import { pause } from "./timing.js";
import { upsetsPage } from "./upsets/list.js";
import { upsetPage } from "./upsets/page.js";

// A page is `async (parameters, signal) => element`. The signal aborts when the page is left.
// A name that ends in a slash takes the rest of the path as its parameter `id`.
const PAGES = new Map([
  ["alarms", ["Alarms", alarmsPage]],
  ["alarms/", ["Alarm", episodePage]],
  ["handover", ["Handover", handoverPage]],
  ["live", ["Live", livePage]],
  ["modes", ["Modes", modesPage]],
  ["review", ["Review", reviewPage]],
  ["kinds", ["Kinds", kindsPage]],
  ["report", ["Report", reportPage]],
  ["upload", ["Add a log", uploadPage]],
  ["search", ["Search", searchPage]],
  ["upsets", ["Upsets", upsetsPage]],
  ["upset", ["Upset", upsetPage]],
  ["defects", ["Defects", defectsPage]],
  ["defect", ["Defect", defectPage]],
  ["case", ["Case", casePage]],
  ["audit", ["Audit", auditPage]],
]);

const main = document.getElementById("page");
let visit = new AbortController();

async function showPage() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [, first, id] = path.match(/^([^/]*)\/?(.*?)\/?$/s);
  const name = [id && `${first}/`, first, "alarms"].find((one) => PAGES.has(one));
  const parameters = { ...Object.fromEntries(new URLSearchParams(search)), ...(id && { id }) };
  const [title, page] = PAGES.get(name);
  document.querySelector("dialog[open]")?.close();
  markPage(name);
  main.setAttribute("aria-busy", "true");
  const content = await page(parameters, signal).catch(failed);
  if (signal.aborted) return;
  document.title = `${title} · Situate`;
  main.removeAttribute("aria-busy");
  fill(main, content);
  scrollTo(0, kept("scroll") ?? 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

function failed(error) {
  if (!("status" in error) && error.name !== "AbortError") reportError(error);
  const again = h("footer", h("button", { onclick: showPage }, "Try again"));
  return h("div.card", empty("This page cannot be shown", error.message), again);
}

async function start() {
  try {
    await loadSession();
    await drawFrame();
  } catch (error) {
    if (error.status === 401) return fill(main, signInPage()).querySelector("input").focus();
    fill(main, empty(error.message, "Trying again…"));
    return pause(2000).then(start);
  }
  const go = (name) => () => (location.hash = `#/${name}`);
  bindKeys({ h: go("alarms"), l: go("live"), m: go("modes"), r: go("review") });
  bindKeys({ "/": go("search"), "?": showKeys });
  if (!location.hash && session.empty && may("operate")) history.replaceState(null, "", "#/upload");
  addEventListener("hashchange", showPage);
  history.scrollRestoration = "manual";
  addEventListener("click", ({ target }) => target.closest("a") && keep("scroll", scrollY), true);
  return showPage();
}

start();
