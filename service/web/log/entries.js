// A game's entry in the results log, worked out from its events.

import { sha256 } from "../lib/sha256.js";
import { canonical } from "../verifier/json.js";

export const gameReference = (id) => sha256(`log:${id}`);

export const leagueReference = (name) => sha256(`league:${name}`);

/** Null unless the game was shuffled, dealt and finished, and has a registered player. */
export function entryOf(events) {
  const [setup, last] = [events[0].data, events.at(-1)];
  const isDealt = events.some(({ type }) => type === "cards_dealt");
  if (last.type !== "game_ended" || setup.hands || !isDealt) return null;
  const players = Array(setup.seat_count).fill(null);
  const warsWon = Array(setup.seat_count).fill(0);
  let isAtWar = false;
  for (const { type, data } of events) {
    if (type === "player_joined") players[data.seat] = data.player ?? null;
    if (type === "war_declared") isAtWar = true;
    if (type === "pile_collected" && isAtWar) {
      warsWon[data.seat] += 1;
      isAtWar = false;
    }
  }
  if (!players.some(Boolean)) return null;
  const league = setup.tags?.league;
  return {
    type: "result",
    game: gameReference(last.game),
    hash: last.hash,
    time: last.time,
    league: league === undefined ? null : leagueReference(league),
    winner: last.data.winner,
    drawn: last.data.drawn,
    players,
    wars_won: warsWon,
  };
}

export const bytesOf = (entry) => new TextEncoder().encode(canonical(entry));
