// A game as support sees it named and summed up.

import { listOfNames, nameOf } from "../game/words.js";
import { get, Refusal } from "../net/api.js";
import { STAGES } from "../screens/game-lists.js";

/**
 * The game's view, or null if the service will not show it. It is asked for with no token, since an
 * admin's would fetch the hidden cards of a running game.
 */
export async function publicView(id, signal) {
  try {
    return (await get(`/games/${id}`, { signal })).game;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return null;
  }
}

export const seatName = (game, seat) => game?.seats[seat]?.name ?? `Seat ${seat}`;

export function playersOf(game) {
  const names = game.seats.filter(({ kind }) => kind).map(({ seat }) => seatName(game, seat));
  return names.length ? listOfNames(names) : "An empty table";
}

export function stageOf(game) {
  if (!game.result) return STAGES[game.status];
  const { winner, drawn } = game.result;
  if (winner !== null) return [nameOf(seatName(game, winner)), " won"];
  return drawn.length ? "Drawn" : "Ended with no winner";
}
