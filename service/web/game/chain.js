// The hashes that the page works out for itself, so that it need not take the service's word.

import { sha256 } from "../lib/sha256.js";

export function hashOf({ game, version, type, time, data }, previous) {
  return sha256((previous?.hash ?? "") + canonical({ game, version, type, time, data }));
}

export const isLinked = (event, previous) => hashOf(event, previous) === event.hash;

export const vouchesFor = (receipt, events) => events[receipt.version - 1]?.hash === receipt.hash;

export const commitmentTo = (id, entropy) => sha256(`${id}:${entropy}`);

// Events have ASCII keys and no floats, so sorted compact JSON is their RFC 8785 form.
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const member = (key) => `${JSON.stringify(key)}:${canonical(value[key])}`;
  return `{${Object.keys(value).sort().map(member)}}`;
}
