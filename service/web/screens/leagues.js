// The way to a league's table: from one of its games, and from the lists of a player's own.

import { kept } from "../game/kept.js";
import { listOfNames, nameOf } from "../game/words.js";
import { h } from "../lib/dom.js";

function leagueLink(league) {
  const href = `#/standings/${encodeURIComponent(league)}`;
  return h("a", { href, "data-key": href }, nameOf(league));
}

/** Names the league that a game counts in. The rematch of a league's game is said not to count in it. */
export function leagueLine({ id, timeline }) {
  const [league, left] = [timeline.latest.setup.tags?.league, kept(id)?.leftLeague];
  if (league) return h("p.league", "League: ", leagueLink(league));
  return left && h("p.league", "This game does not count in the league ", leagueLink(left), ".");
}

export function ownLeagues(leagues) {
  const title = leagues.length > 1 ? "Your leagues: " : "Your league: ";
  return leagues.length > 0 && h("p", title, listOfNames(leagues, leagueLink));
}
