import { sleep } from "../lib/time.js";
import { get, put } from "../net/api.js";
import { kept } from "./kept.js";
import { cancelGame, createGame, join } from "./seating.js";

const POLL_EVERY = 1500;

/** The id of the rematch, once somebody has offered one. */
export async function awaitOffer({ id, signal }) {
  for (;;) {
    const { game } = await get(`/games/${id}/rematch`, { token: kept(id)?.token, signal });
    if (game) return game;
    await sleep(POLL_EVERY, signal);
  }
}

/** The first offer stands, so the id that comes back may be of another player's game. */
export async function offerRematch({ id, timeline }) {
  const { seats, setup } = timeline.latest;
  const own = await createGame({
    seats: seats.map(({ joined }) => (joined?.kind === "bot" ? { bot: true } : null)),
    rules: setup.rules,
    turn_seconds: setup.turn_seconds,
  });
  const { game } = await put(`/games/${id}/rematch`, { game: own }, { token: kept(id).token });
  if (game !== own) await cancelGame(own);
  return game;
}

export function joinRematch({ seat, timeline }, next) {
  const { name, joined } = timeline.latest.seats[seat];
  return join(next, { name, counted: joined.kind === "player" });
}
