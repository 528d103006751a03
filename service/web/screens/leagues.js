// The way to a league's table: from one of its games, and from the lists of a player's own.

import { kept } from "../game/kept.js";
import { listOfNames, nameOf } from "../game/words.js";
import { h } from "../lib/dom.js";

export function leagueLink(league) {
  const href = `#/standings/${encodeURIComponent(league)}`;
  return h("a", { href, "data-key": href }, nameOf(league));
}

/** Says of a game which league it counts in, or which it does not although it follows its game. */
export function leagueLine({ id, timeline }) {
  const [league, left] = [timeline.latest.setup.tags?.league, kept(id)?.leftLeague];
  if (league) return h("p.league", "League: ", leagueLink(league));
  return left && h("p.league", "This game does not count in the league ", leagueLink(left), ".");
}

export function ownLeagues(leagues) {
  const title = leagues.length > 1 ? "Your leagues: " : "Your league: ";
  return leagues.length > 0 && h("p", title, listOfNames(leagues, leagueLink));
}
