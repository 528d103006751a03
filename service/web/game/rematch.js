import { get, put } from "../net/api.js";
import { heldPlayer, switchTo } from "./identity.js";
import { kept } from "./kept.js";
import { cancelGame, createGame, join } from "./seating.js";

/** The game that is on offer as the rematch, or null. An offer lapses if its table is closed. */
export async function currentOffer({ id, signal }) {
  const offer = await get(`/games/${id}/rematch`, { token: kept(id)?.token, signal });
  return offer.game && (await get(`/games/${offer.game}`, { signal })).game;
}

/** The first offer stands, so the game that comes back may be another player's. */
export async function offerRematch({ id, timeline, signal }) {
  const { setup, result } = timeline.latest;
  const own = await createGame({
    seats: seatsToFill(timeline).map(({ joined }) => (joined?.kind === "bot" ? { bot: true } : null)),
    rules: setup.rules,
    turn_seconds: setup.turn_seconds,
    listed: setup.listed && !result.hands,
  });
  const { game } = await put(`/games/${id}/rematch`, { game: own }, { token: kept(id).token });
  if (game !== own) await cancelGame(own);
  return (await get(`/games/${game}`, { signal })).game;
}

/** Does nothing if this browser cannot join as the same person. The table's form then asks who. */
export async function joinRematch({ seat, timeline }, next) {
  const { given, joined } = timeline.latest.seats[seat];
  const player = heldPlayer(joined.player);
  if (!given || (joined.player && (!player || player.refused))) return;
  if (player) switchTo(player.id);
  await join(next, { name: given, counted: Boolean(player) });
}

/** Whoever left before the deal is not waited for again, if two people remain without them. */
function seatsToFill({ events, latest: { seats, result } }) {
  const leaver = events.find(({ data }) => data.reason === "resigned")?.data.seat;
  const others = seats.filter(({ number }) => number !== leaver);
  const people = others.filter(({ joined }) => joined && joined.kind !== "bot");
  return !result.hands && people.length > 1 ? others : seats;
}
