// A game as support sees it named and summed up.

import { labelSeats, seatInWords } from "../game/names.js";
import { nameOf, titlesOf } from "../game/words.js";
import { get } from "../net/api.js";
import { nullIfRefused } from "../net/refusals.js";
import { STAGES } from "../screens/game-lists.js";

/**
 * The game's view, or null if the service will not show it. It is asked for with no token, since an
 * admin's would fetch the hidden cards of a running game.
 */
export const publicView = (id, signal) =>
  get(`/games/${id}`, { signal }).then(({ game }) => game, nullIfRefused);

export const seatName = (game, seat) =>
  labelSeats(game?.seats ?? [])[seat]?.name ?? seatInWords(seat);

export const playersOf = (game) => titlesOf(labelSeats(game.seats));

export function stageOf(game) {
  if (!game.result) return STAGES[game.status];
  const { winner, drawn } = game.result;
  if (winner !== null) return [nameOf(seatName(game, winner)), game.voided ? " had won" : " won"];
  return drawn.length ? "Drawn" : "Ended with no winner";
}
