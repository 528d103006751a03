// Creating a game, and taking a seat in one.

import { randomHex } from "../lib/random.js";
import { get, post, Refusal } from "../net/api.js";
import { commitmentTo } from "./chain.js";
import { forgetPlayer, playerToken } from "./identity.js";
import { forget, keep, keepReceipt, kept } from "./kept.js";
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
  if (kept(id)?.token) return;
  const format = kept(id)?.format ?? (await get(`/games/${id}`)).game.format;
  // Another tab may have joined meanwhile.
  if (kept(id)?.token) return;
  // Saved before it is sent: a seat whose entropy is lost can never reveal.
  if (!kept(id)?.joining) {
    const secrets = { entropy: randomHex(), resignSecret: format > 1 ? randomHex() : null };
    keep(id, { format, ...secrets, joining: { key: randomHex(), ...identity } });
  }
  await finishJoining(id);
}

/** Sends the saved join. After a reload it is the same request, and gets the same seat. */
export async function finishJoining(id) {
  const { entropy, joining, host } = kept(id);
  const { key, name, counted } = joining;
  const commitments = { commitment: commitmentTo(id, entropy), ...resignCommitment(kept(id)) };
  const body = { type: "join", ...commitments, ...(!counted && { name }) };
  try {
    const player = counted ? await playerToken(name) : null;
    const { seat, token, receipt } = await post(`/games/${id}/actions`, body, {
      key,
      token: player,
    });
    keep(id, { seat, token, joining: null });
    keepReceipt(receipt, { pin: true });
  } catch (error) {
    // After a fault the seat may have been given, so the request is kept for another try.
    if (error.status === 500) throw error;
    if (host) keep(id, { joining: null });
    else forget(id);
    if (error.code !== "unknown_token") throw error;
    forgetPlayer(name);
    throw new Refusal({
      detail: "The service no longer knows your name. Try again to register it anew.",
    });
  }
}
