// A seat on another device: found again by the player's account, or handed over in a link.

import { readGame, unwrappedText } from "../lib/typed.js";
import { get, Refusal } from "../net/api.js";
import { nullIfRefused } from "../net/refusals.js";
import { commitmentTo } from "./chain.js";
import { ownPlayer } from "./identity.js";
import { keep, kept } from "./kept.js";
import { entropyOf, guestSecrets } from "./secrets.js";

// The seat and its token. Then its entropy and its secret for resigning, or after a "y" the guest's
// secret that gives both. Last comes the host's token.
const SEAT_IN_LINK =
  /\/(\d)x([\da-f]{40})(?:x([\da-f]{32})?x([\da-f]{32})?|y([\da-f]{32}))x([\da-f]{40})?x/;

/** It fires "change" when a seat that was taken elsewhere has been kept. */
export const resumedSeats = new EventTarget();

/** Keeps the seat that whoever is signed in took elsewhere. `seats` are a view's, or the joins. */
export function resumeSeat(id, seats, createdAt) {
  const [player, own] = [ownPlayer(), kept(id)];
  const taken = player && seats.find((seat) => seat?.player === player.id);
  if (!taken || player.refused || own?.joining || own?.entropy) return;
  if (!own?.token) keep(id, { seat: taken.seat, player: player.id, since: Date.parse(createdAt) });
  const entropy = entropyOf(player, id, taken.resign_commitment);
  if (commitmentTo(id, entropy) === taken.commitment) keep(id, { entropy });
  if (!own?.token) resumedSeats.dispatchEvent(new Event("change"));
}

/** Wraps a screen that needs the seat, and does not open the game's events as the table does. */
export function withOwnSeat(screen) {
  return async (signal, id, ...rest) => {
    if (ownPlayer() && !kept(id)) {
      // The screen meets the same refusal itself, and knows what to say of it.
      const answer = await get(`/games/${id}`, { signal }).catch(nullIfRefused);
      if (answer) resumeSeat(id, answer.game.seats, answer.game.created_at);
    }
    return screen(signal, id, ...rest);
  };
}

/**
 * The route of the link that carries a seat to another device. Null for a seat that is played with
 * the player's own token, since that token opens their whole account.
 */
export function seatRoute({ id, seat, token, entropy, resignSecret, secret, host }) {
  if (!token?.startsWith(`war_${id}_`)) return null;
  const secrets = secret ? `y${secret}` : ["", entropy, resignSecret].join("x");
  return `seat/${id}/${seat}x${token.slice(-40)}${secrets}x${host?.slice(-40) ?? ""}x`;
}

/** Checks a link from `seatRoute` against the game, and keeps its seat in this browser. */
export async function takeOverSeat(link, signal) {
  const id = readGame(link)?.id;
  const found = unwrappedText(link).match(SEAT_IN_LINK);
  if (!id || !found) throw new Refusal({ detail: "This link to a seat is not whole." });
  const [, number, digits, givenEntropy, givenResignSecret, secret, host] = found;
  const [seat, token] = [Number(number), `war_${id}_${digits}`];

  const { events } = await get(`/games/${id}/events?limit=20`, { token, signal });
  const { format } = events[0].data;
  const { entropy, resignSecret } = secret
    ? guestSecrets(secret, id, format)
    : { entropy: givenEntropy, resignSecret: givenResignSecret };
  const joined = events.find(({ type, data }) => type === "player_joined" && data.seat === seat);
  if (!joined || (entropy && joined.data.commitment !== commitmentTo(id, entropy))) {
    throw new Refusal({ detail: "This link does not match the seat. It may have been altered." });
  }
  if ((kept(id)?.seat ?? seat) !== seat) {
    throw new Refusal({
      detail: "This browser has another seat in that game. Open the link in a private window.",
    });
  }
  keep(id, {
    seat,
    token,
    ...(entropy && { entropy }),
    ...(secret && { secret }),
    ...(resignSecret && { resignSecret, format }),
    ...(host && { host: `war_${id}_${host}` }),
  });
}
