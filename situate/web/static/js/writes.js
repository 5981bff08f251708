// Sends events that name the state which the user saw, and tells what came of each.

import { ApiError, post } from "./api.js";
import { toastNote } from "./parts/toast.js";

const PATIENCE = 20_000;

/** An id for one submission. `crypto.randomUUID` is missing on a plain HTTP address. */
export function newSubmission() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("-");
}

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** A conflict names the key `seen`, which only a program needs to know of. */
const reasonOf = ({ message }) => message.replace(/^seen: (.*)/s, "This cannot be saved: $1.");

/** As `post`, but gives up on an answer that does not come. */
export function ask(path, body) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, PATIENCE, new ApiError("Situate does not answer."));
    post(path, body)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Each event's result, in order. One that was not taken has the reason as its `problem`. */
export function resultsOf(events, reply) {
  return events.map((_, index) => {
    const own = (list) => list?.find(({ position }) => position === index + 1);
    const reject = own(reply.rejected);
    return { status: "refused", ...own(reply.results), problem: reject && reasonOf(reject) };
  });
}

/** Sends events that each have a `submission`, shows the notices, and gives the results. */
export async function write(events) {
  const reply = await ask("events", events).catch((error) => {
    if (error.status >= 400 && error.status < 500) throw error;
    throw new ApiError(`${error.message} It may or may not be saved, and trying again is safe.`);
  });
  for (const { message } of reply.notices ?? []) toastNote(sentence(message));
  return resultsOf(events, reply);
}

/** Sends events that name no state, and fails if any was rejected. */
export async function send(...events) {
  const reply = await ask("events", events);
  if (reply.rejected.length) throw new ApiError(reply.rejected[0].message);
  return reply;
}
