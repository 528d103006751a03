// Giving up a seat or a table, so that nobody is left waiting for a player who has gone.

import { randomHex } from "../lib/random.js";
import { get, post, Refusal } from "../net/api.js";
import { isLoss } from "./disputes.js";
import { forget, kept } from "./kept.js";
import { resignation } from "./resigning.js";

/** Closes a table before its deal, and forgets it. With `resign`, a game in play is resigned. */
export async function leaveGame(id, { resign = false } = {}) {
  while (!kept(id)?.summary?.outcome) {
    try {
      await leaveAsItStands(id, resign);
      break;
    } catch (error) {
      if (isLoss(error) || error.code === "unknown_token") break;
      if (error.code !== "version_conflict") throw error;
    }
  }
  forget(id);
}

async function leaveAsItStands(id, resign) {
  const { game } = await get(`/games/${id}`);
  const own = kept(id);
  // With the version, a deal that comes first cannot turn leaving into a loss.
  const send = (action, token) =>
    post(
      `/games/${id}/actions`,
      { ...action, expected_version: game.version },
      { token, key: randomHex() },
    );

  if (!own || game.status === "ended") return;
  if (game.status === "open" && own.host) return send({ type: "cancel" }, own.host);
  if (!own.token || game.seats[own.seat].out) return;
  if (game.status === "playing" && !resign) {
    throw new Refusal({ detail: "The cards have just been dealt. To leave now, resign." });
  }
  return send(resignation(own), own.token);
}
