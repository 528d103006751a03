// Creating a game, and taking a seat in one.

import { randomHex } from "../lib/random.js";
import { get, post } from "../net/api.js";
import { commitmentTo } from "./chain.js";
import { asPlayer, playAs } from "./identity.js";
import { forget, keep, keepReceipt, kept } from "./kept.js";
import { entropyOf, resumeSeat } from "./moving.js";
import { resignCommitment } from "./resigning.js";

const FORMAT = 2;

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

export async function join(id, identity) {
  const player = identity.counted ? await playAs(identity.name) : null;
  if (kept(id)?.token) return;
  const format = kept(id)?.format ?? (await get(`/games/${id}`)).game.format;
  // Another tab may have joined meanwhile.
  if (kept(id)?.token) return;
  // Saved before it is sent: a seat whose entropy is lost can never reveal.
  if (!kept(id)?.joining) {
    const joining = { key: randomHex(), ...identity };
    keep(id, { format, ...secretsFor(id, format, player), player: player?.id, joining });
  }
  await finishJoining(id);
}

function secretsFor(id, format, player) {
  if (format < 2) return { entropy: randomHex(), resignSecret: null };
  const resignSecret = randomHex();
  const commitment = resignCommitment({ id, resignSecret }).resign_commitment;
  return { entropy: player ? entropyOf(player, id, commitment) : randomHex(), resignSecret };
}

/** Sends the saved join. After a reload it is the same request, and gets the same seat. */
export async function finishJoining(id) {
  const { entropy, joining, host } = kept(id);
  const { key, name, counted } = joining;
  const commitments = { commitment: commitmentTo(id, entropy), ...resignCommitment(kept(id)) };
  const body = { type: "join", ...commitments, ...(!counted && { name }) };
  const send = (token) => post(`/games/${id}/actions`, body, { key, token });
  try {
    if (counted) await playAs(name);
    const { seat, token, receipt } = await (counted ? asPlayer(send) : send());
    keep(id, { seat, token, joining: null });
    keepReceipt(receipt, { pin: true });
  } catch (error) {
    // After a fault the seat may have been given, so the request is kept for another try.
    if (error.status === 500) throw error;
    if (host) keep(id, { joining: null, entropy: null, resignSecret: null });
    else forget(id);
    if (error.code !== "already_seated") throw error;
    const { game } = await get(`/games/${id}`);
    resumeSeat(id, game.seats, game.created_at);
  }
}
