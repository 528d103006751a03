// Who plays in this browser: `{ name, counted }`. A counted name is a registered player's.

import { randomHex } from "../lib/random.js";
import { load, remove, save } from "../lib/storage.js";
import { post } from "../net/api.js";

export const lastIdentity = () => load("identity") ?? { name: "", counted: false };

export const rememberIdentity = (identity) => save("identity", identity);

export const forgetPlayer = (name) => remove(entry(name));

export const ownPlayerId = () => load(entry(lastIdentity().name))?.id;

/** Registers the name if this browser has not yet. */
export async function playerToken(name) {
  const known = load(entry(name)) ?? { key: randomHex(), name };
  if (known.token) return known.token;
  // Saved first: a name is registered only once, so a lost reply must be asked for again.
  save(entry(name), known);
  const player = await post("/players", { name: known.name }, { key: known.key });
  save(entry(name), player);
  return player.token;
}

const entry = (name) => `player:${name.normalize("NFKC").toLowerCase()}`;
