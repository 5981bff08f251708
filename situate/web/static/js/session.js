// Who is using the console, what the store knows, and the server's clock.

import { get } from "./api.js";

/** The latest answer of `GET /session`. */
export const session = {};

const ROLES = ["read", "send", "operate"];
let clockAt = 0;

export async function loadSession() {
  const loaded = await get("session", {}, AbortSignal.timeout(10_000));
  Object.assign(session, loaded);
  clockAt = performance.now();
}

/** The server's time. A control room's PC may be minutes off, and a mode must start now. */
export function now() {
  return new Date(Date.parse(session.time) + performance.now() - clockAt);
}

let lastStamp = 0;

/** The time for an event. No two are equal, so an answer given again is never taken for a repeat. */
export function stamp() {
  lastStamp = Math.max(lastStamp + 1, now().getTime());
  return new Date(lastStamp).toISOString();
}

export function may(role) {
  return ROLES.indexOf(session.role) >= ROLES.indexOf(role);
}

let givenName = localStorage.getItem("situate.name");

/** The token's name or, on a server without tokens, the name that this tab was given. */
export const userName = () => session.name ?? givenName;

export function giveName(name) {
  givenName = name;
  localStorage.setItem("situate.name", name);
}
