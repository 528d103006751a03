// Requests to the service. Each is repeated until it is answered, so a POST that writes needs a
// `key`: with the same Idempotency-Key, a repeat gets the first reply again and writes nothing.

import { setTrouble } from "../lib/notices.js";
import { backOff } from "../lib/time.js";
import { noteServiceTime } from "./clock.js";

const BUILDING = "The service is still working out past standings. Try again in a few minutes.";

/** A "no" that a repeat would not change. Its message says what to do. */
export class Refusal extends Error {
  constructor({ status, code, detail, errors }) {
    // The service's `detail` leads each of its `errors` with the field's path, for programmers.
    super(errors?.map((error) => error.detail).join(" ") ?? detail);
    this.status = status;
    this.code = code;
  }
}

export const get = (path, options) => call("GET", path, options);
export const post = (path, body, options) => call("POST", path, { body, ...options });
export const put = (path, body, options) => call("PUT", path, { body, ...options });

async function call(method, path, { signal, ...options } = {}) {
  const caller = Symbol(path);
  try {
    for (let failures = 0; ; failures++) {
      const answer = await attempt(method, path, options);
      signal?.throwIfAborted();
      if (answer?.ok) return answer.content;
      if (answer) throw new Refusal(answer.content);
      setTrouble(caller, true);
      await backOff(failures, signal);
    }
  } finally {
    setTrouble(caller, false);
  }
}

/** Null if the service, or a proxy in front of it, gave no answer to act on. */
async function attempt(method, path, { body, token, key, seconds = 20 }) {
  const headers = {
    ...(body && { "Content-Type": "application/json" }),
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(key && { "Idempotency-Key": key }),
  };
  try {
    const response = await fetch(`/v1${path}`, {
      method,
      headers,
      body: body ? JSON.stringify(body) : undefined,
      cache: "no-store",
      signal: AbortSignal.timeout(seconds * 1000),
    });
    noteServiceTime(response);
    const content = await response.json();
    // A build can take minutes, and is no fault of the connection.
    if (content.code === "projection_building") return { content: { ...content, detail: BUILDING } };
    return response.status > 500 ? null : { ok: response.ok, content };
  } catch {
    return null;
  }
}
