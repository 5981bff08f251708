// Whether an ongoing incident is still open, and the button that clears it.

import { get, query } from "../api.js";
import { h, refill } from "../dom.js";
import { shortTime, time } from "../format.js";
import { may, stamp, userName } from "../session.js";
import { changed, keepFresh } from "../timing.js";
import { send } from "../writes.js";
import { openDialog } from "./dialog.js";
import { alarmBlock, alarmWords } from "./naming.js";
import { noteBox } from "./note-box.js";
import { toast } from "./toast.js";

// Proxies commonly refuse an address of over 8,000 characters.
const LONGEST_QUERY = 4000;

/** What the server last said of the incidents on show, by id. */
let states = new Map();

/** "ongoing" with a Clear button, or "cleared" and when. It keeps itself true on any page. */
export function ongoingState(decision) {
  if (!decision.ongoing) return null;
  const element = Object.assign(h("ongoing-state"), { decision });
  element.draw();
  return element;
}

/** The button alone, for a list that holds only open incidents. A reader gets none. */
export function clearButton(decision) {
  const attributes = {
    type: "button",
    onclick: () => clearIncident(decision),
    "aria-label": `Clear: ${alarmWords(decision)} on ${decision.asset}`,
    "data-key": `clear ${decision.id}`,
  };
  return may("send") && h("button.small.clear", attributes, "Clear");
}

function clearIncident(decision) {
  const { incident } = decision;
  const note = noteBox("Optional: what was found or done");
  // The event is built once, so that sending it again after a lost answer is a repeat.
  let event;

  async function submit() {
    event ??= { type: "clear", incident, time: stamp() };
    await send(may("operate") ? { ...event, by: userName(), note: note.read() } : event);
    changed();
    const [{ cleared_at }] = await lookUp([incident]);
    const earlier = Date.parse(cleared_at) < Date.parse(event.time);
    toast(earlier ? `It was already cleared at ${shortTime(cleared_at)}.` : "Cleared.");
  }

  const body = [
    alarmBlock(decision),
    h(
      "p",
      "Clear it only if it has ended. Its alert is resolved, and it will not be raised when the ",
      "mode changes. This cannot be undone, but you can report it again.",
    ),
    may("operate") && note.field,
  ];
  openDialog({ title: "Clear this incident", verb: "Clear", body, submit });
}

async function lookUp(ids) {
  if (!ids.length) return [];
  if (ids.length === 1 || query({ id: ids }).length <= LONGEST_QUERY)
    return (await get("ongoing", { id: ids })).items;
  const half = ids.length >> 1;
  return [...(await lookUp(ids.slice(0, half))), ...(await lookUp(ids.slice(half)))];
}

const onShow = () => [...document.querySelectorAll("ongoing-state")];

// A clear makes no decision, so the stream never tells of one and the page has to ask.
async function load() {
  const ids = [...new Set(onShow().map(({ decision }) => decision.incident))];
  const closed = ids.map((id) => states.get(id)).filter((state) => state && !state.open);
  const asked = await lookUp(ids.filter((id) => states.get(id)?.open !== false));
  return new Map([...closed, ...asked].map((state) => [state.id, state]));
}

function draw(loaded) {
  states = loaded;
  for (const element of onShow()) element.draw();
}

const watching = keepFresh(load, draw, new AbortController().signal);
let timer;

class OngoingState extends HTMLElement {
  connectedCallback() {
    this.draw();
    if (states.has(this.decision.incident)) return;
    // Rows arrive many at a time, and share one request.
    clearTimeout(timer);
    timer = setTimeout(async () => (await watching)());
  }

  draw() {
    const state = states.get(this.decision.incident);
    if (!state) refill(this, h("span", "reported as ongoing"));
    else if (state.open) refill(this, h("span", "ongoing"), clearButton(this.decision));
    else refill(this, h("span", "cleared ", time(state.cleared_at)));
  }
}

customElements.define("ongoing-state", OngoingState);
