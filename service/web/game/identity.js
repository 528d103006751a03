// Who plays in this browser. It stores:
//   identity        { name, counted }, as last typed. A counted name is a registered player's.
//   account:ID      each registered player that it holds: { id, name, token, secret }, and
//                     saved      once they have their recovery code
//                     refused    while the service does not know the token
//                     replacing  the key of a request for a new token, while that is unanswered
//   signed-in       { id } of the one who is playing, or of nobody
//   player:NAME     { key, name } while a registration is unanswered
// The `secret` is never sent. It lets each of a player's devices work out their share of a shuffle.

import { randomHex } from "../lib/random.js";
import { load, loadAll, onChangeElsewhere, remove, save } from "../lib/storage.js";
import { get, post, Refusal } from "../net/api.js";

const NAME_IS_YOURS = "If it is yours, sign in with your recovery code.";
export const SIGNED_OUT =
  "The service no longer accepts this browser's sign-in. Sign in again with a newer link or code.";

const refusals = new EventTarget();

const entry = (name) => `player:${name.normalize("NFKC").toLowerCase()}`;

export const lastIdentity = () => load("identity") ?? { name: "", counted: false };

export const rememberIdentity = (identity) => save("identity", identity);

export const ownPlayerId = () => load("signed-in")?.id ?? null;

export const heldPlayer = (id) => load(`account:${id}`);

export const ownPlayer = () => heldPlayer(ownPlayerId());

/** The player who is signed in, unless the service has refused their token. */
export const signedIn = () => (ownPlayer()?.refused ? null : ownPlayer());

export const heldPlayers = () => loadAll("account:");

/** Calls the listener when another tab changes the player or their code, or the service refuses it. */
export function onPlayerChange(listener, signal) {
  const current = () => [ownPlayerId(), signedIn()?.token, signedIn()?.secret].join();
  const known = current();
  const compare = () => current() === known || listener();
  for (const name of ["signed-in", "account:"]) onChangeElsewhere(name, compare, signal);
  refusals.addEventListener("refusal", compare, { signal });
}

export function hold(id, changes) {
  save(`account:${id}`, { id, secret: randomHex(), ...heldPlayer(id), ...changes });
}

export function switchTo(id) {
  save("signed-in", { id });
  rememberIdentity({ name: heldPlayer(id)?.name ?? "", counted: id !== null });
}

export function dropPlayer({ id, name }) {
  remove(`account:${id}`);
  if (load(entry(name))?.id === id) remove(entry(name));
  if (id === ownPlayerId()) switchTo(null);
}

/** The player of that name whom this browser can play as, if any. */
export async function findHeld(name) {
  const held = [ownPlayer(), ...heldPlayers()].filter((player) => player && !player.refused);
  const exact = held.find((player) => entry(player.name) === entry(name));
  if (exact || !held.length) return exact;
  // The service knows which other spellings are the same name.
  const { standings } = await get(`/standings?${new URLSearchParams({ name })}`);
  return held.find((player) => standings.some(({ id }) => id === player.id));
}

/** Signs in as the player of that name, and registers it if this browser holds no such player. */
export async function playAs(name) {
  const { id } = (await findHeld(name)) ?? (await register(name));
  switchTo(id);
  return heldPlayer(id);
}

/** Makes a request with the token of whoever is signed in, and notes if the service refuses it. */
export async function asPlayer(request) {
  const { id, token } = ownPlayer();
  try {
    return await request(token);
  } catch (error) {
    if (error.code !== "unknown_token") throw error;
    if (heldPlayer(id)?.token === token) hold(id, { refused: true });
    refusals.dispatchEvent(new Event("refusal"));
    throw new Refusal({ ...error, detail: SIGNED_OUT });
  }
}

async function register(name) {
  const known = load(entry(name));
  const request = known?.key ? known : { key: randomHex(), name };
  // Saved first: a name is registered only once, so a lost reply must be asked for again.
  save(entry(name), request);
  try {
    const player = await post("/players", { name: request.name }, { key: request.key });
    hold(player.id, player);
    remove(entry(name));
    return player;
  } catch (error) {
    if (error.code !== "name_taken") throw error;
    throw new Refusal({ ...error, detail: `${error.message} ${NAME_IS_YOURS}` });
  }
}

/** The first release kept each player under `player:NAME`, and had no signing in. */
function adoptEarlierPlayers() {
  const earlier = loadAll("player:").filter(({ id, token }) => token && !heldPlayer(id));
  for (const player of earlier) hold(player.id, player);
  if (!earlier.length || load("signed-in")) return;
  save("signed-in", { id: load(entry(lastIdentity().name))?.id ?? earlier[0].id });
}

adoptEarlierPlayers();
