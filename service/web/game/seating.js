// Creating a game, and taking a seat in one.

import { randomHex } from "../lib/random.js";
import { get, post, Refusal } from "../net/api.js";
import { commitmentTo } from "./chain.js";
import { asPlayer, playAs } from "./identity.js";
import { forget, keep, keepReceipt, kept } from "./kept.js";
import { resumeSeat } from "./moving.js";
import { resignCommitment } from "./resigning.js";
import { entropyOf, guestSecrets, hasOwnSecret } from "./secrets.js";

const FORMAT = 2;
const SEATED_ELSEWHERE =
  "You have taken your seat at that table on another device. " +
  "To play here, use “Continue on another device” there.";

/** Only a join can carry a commitment, so the creator's own seat is left open too. */
export async function createGame(order) {
  const body = { ...order, format: FORMAT };
  const { game, tokens, receipt } = await post("/games", body, { key: randomHex() });
  keep(game.id, { host: tokens.host, format: FORMAT });
  keepReceipt(receipt, { pin: true });
  return game.id;
}

export async function cancelGame(id) {
  await post(`/games/${id}/actions`, { type: "cancel" }, { token: kept(id).host, key: "cancel" });
  forget(id);
}

/**
 * A guest's `key` and `secret` are random, unless their other devices must arrive at the same.
 * A player who joins `openly` commits to no entropy, and so need not come back to reveal it.
 */
export async function join(id, identity, { key = randomHex(), secret = randomHex(), openly } = {}) {
  const player = identity.counted ? await playAs(identity.name) : null;
  if (kept(id)?.token) return;
  const format = kept(id)?.format ?? (await get(`/games/${id}`)).game.format;
  // Another tab may have joined meanwhile.
  if (kept(id)?.token) return;
  // Saved before it is sent: a seat whose entropy is lost can never reveal.
  if (!kept(id)?.joining) {
    const joining = { key, ...identity };
    keep(id, { format, ...secretsFor(id, format, player, secret, openly), player: player?.id, joining });
  }
  await finishJoining(id);
}

function secretsFor(id, format, player, secret, openly) {
  if (!player) return guestSecrets(secret, id, format);
  // The player's other devices could keep no promise that this one made, so it makes none.
  if (!hasOwnSecret(player)) return { openShare: randomHex(), entropy: null, resignSecret: null };
  if (format < 2) return { entropy: randomHex(), resignSecret: null };
  const resignSecret = randomHex();
  if (openly) return { openShare: randomHex(), entropy: null, resignSecret };
  const commitment = resignCommitment({ id, resignSecret }).resign_commitment;
  return { entropy: entropyOf(player, id, commitment), resignSecret };
}

/** Sends the saved join. After a reload it is the same request, and gets the same seat. */
export async function finishJoining(id) {
  const { entropy, openShare, joining, host } = kept(id);
  const { key, name, counted } = joining;
  const share = entropy ? { commitment: commitmentTo(id, entropy) } : { entropy: openShare };
  const body = { type: "join", ...share, ...resignCommitment(kept(id)), ...(!counted && { name }) };
  const send = (token) => post(`/games/${id}/actions`, body, { key, token });
  try {
    if (counted) await playAs(name);
    const { seat, token, receipt } = await (counted ? asPlayer(send) : send());
    keep(id, { seat, token, joining: null });
    keepReceipt(receipt, { pin: true });
  } catch (error) {
    // After a fault the seat may have been given, so the request is kept for another try.
    if (error.status === 500) throw error;
    const unused = { entropy: null, resignSecret: null, secret: null, openShare: null };
    if (host) keep(id, { joining: null, ...unused });
    else forget(id);
    if (error.code === "idempotency_key_reused") throw new Refusal({ detail: SEATED_ELSEWHERE });
    if (error.code !== "already_seated") throw error;
    const { game } = await get(`/games/${id}`);
    resumeSeat(id, game.seats, game.created_at);
  }
}
