// Talks to the HTTP API. Addresses are relative, so the console also works under a proxy's path.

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

export async function request(path, options = {}) {
  const token = localStorage.getItem("situate.token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  let response;
  try {
    response = await fetch(`api/v1/${path}`, { ...options, headers });
  } catch (error) {
    throw error.name === "AbortError" ? error : new ApiError("Situate does not answer.");
  }
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(body.detail ?? `Situate answered ${response.status}.`, response.status);
}

export async function get(path, values, signal) {
  return (await request(path + query(values), { signal })).json();
}

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Sends events, and fails if any was rejected. */
export async function send(...events) {
  const reply = await post("events", events);
  if (reply.rejected.length) throw new ApiError(reply.rejected[0].message);
  return reply;
}
