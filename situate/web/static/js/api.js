// Talks to the HTTP API. Addresses are relative, so the console also works under a proxy's path.

import { plainWords } from "./errors.js";

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** A query string without the empty values. An array repeats its name. */
export function query(values = {}) {
  const pairs = Object.entries(values)
    .flatMap(([name, value]) => [value].flat().map((one) => [name, one]))
    .filter(([, value]) => value != null && value !== "");
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

/** The first character that no token has. A browser refuses to send most of them in a header. */
export const strayCharacter = (token) => token.match(/[^!-~]/u)?.[0];

function unanswered(error) {
  throw error.name === "AbortError" ? error : new ApiError("Situate does not answer.");
}

// A tab stays with whoever it was opened for, even if someone else signs in in another.
let token = localStorage.getItem("situate.token");

export function signIn(secret) {
  token = secret;
  if (secret) localStorage.setItem("situate.token", secret);
  else localStorage.removeItem("situate.token");
}

export const authorization = () =>
  token && !strayCharacter(token) ? { Authorization: `Bearer ${token}` } : {};

export async function request(path, options = {}) {
  const headers = { ...options.headers, ...authorization() };
  const response = await fetch(`api/v1/${path}`, { ...options, headers }).catch(unanswered);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const detail = body.detail ?? `Situate cannot be reached (error ${response.status}).`;
  throw new ApiError(plainWords(detail), response.status);
}

/**
 * @template {string} Path
 * @param {Path} path
 * @returns {Promise<Answer<Path>>}
 */
export async function get(path, values = {}, signal = undefined) {
  return (await request(path + query(values), { signal })).json().catch(unanswered);
}

/** The first `count` items of a list, as one page, however many requests that takes. */
export async function getPages(path, values, count, signal) {
  let page = { items: [] };
  do {
    const limit = Math.min(count - page.items.length, 1000);
    const more = await get(path, { ...values, limit, cursor: page.next }, signal);
    page = { ...more, items: [...page.items, ...more.items] };
  } while (page.next && page.items.length < count);
  return page;
}

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method: "POST", headers, body: JSON.stringify(body) });
  const reply = await response.json().catch(unanswered);
  for (const reject of reply.rejected ?? []) reject.message = plainWords(reject.message);
  return reply;
}
