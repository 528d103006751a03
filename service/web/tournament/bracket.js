// Matches as cards, and a knockout's rounds of them.

import { ownPlayerId } from "../game/identity.js";
import { h } from "../lib/dom.js";
import { isOver, resultFor } from "./tournament.js";
import { playerName, roundName } from "./words.js";

const NOT_PLAYED = { bye: "Bye", forfeit: "Forfeit", both_absent: "Both absent" };
const REPLACED = {
  void: "Void game",
  annulled: "Annulled game",
  drawn: "Drawn game",
  unplayed: "Unplayed game",
};

export function bracket(tournament) {
  const { view } = tournament;
  const rounds = Array.from({ length: view.matches.at(-1).round }, (_, index) =>
    view.matches.filter(({ round }) => round === index + 1),
  );
  const column = (matches) =>
    h(
      "div.round",
      h("h3", roundName(view, matches[0].round)),
      h("ul.matches", matches.map((match) => matchCard(tournament, match))),
    );
  return h("div.bracket", rounds.map(column));
}

export function matchCard(tournament, match) {
  const isOpen = match.status === "open" && !isOver(tournament.view);
  const isOwn = ownPlayerId() !== null && match.players.includes(ownPlayerId());
  const attributes = { "data-match": match.number, "data-open": isOpen, "data-own": isOwn };
  const sides = [0, 1].map((seat) => side(tournament, match, seat));
  const notes = [h("span", `#${match.number}`), outcome(match, isOpen), replaced(tournament, match)];
  return h("li", h("div.match", attributes, sides, h("div.notes", notes)));
}

function side(tournament, match, seat) {
  const player = match.players[seat];
  if (!player) return h("div.nobody", vacancy(tournament.view, match, seat));
  const result = resultFor(player, match);
  return h(
    "div.entrant",
    { "data-result": result },
    playerName(tournament, player),
    result === "won" && h("span", { role: "img", "aria-label": "won" }, "✓"),
  );
}

/** Says who will fill an empty seat. This undoes the step from a match to the next in fold.js. */
function vacancy({ matches }, { number, round }, seat) {
  const earlier = round > 1 && matches[2 * number - matches.length - 3 + seat];
  return earlier && earlier.status !== "decided" ? `Winner of #${earlier.number}` : "Nobody";
}

const link = (screen, game, label) =>
  h("a", { href: `#/${screen}/${game}`, "data-key": `${screen}-${game}` }, label);

function outcome({ status, reason, game, winner, voided }, isOpen) {
  if (status === "open") return link("game", game, isOpen ? "Open now" : "Called off");
  if (reason !== "played") return reason && h("span", NOT_PLAYED[reason]);
  return [
    voided && h("b", "Void"),
    !winner && h("span", "Draw"),
    link("replay", game, "Replay"),
    link("audit", game, "Audit"),
  ];
}

/** The games that the match had before, and that no longer count. */
function replaced({ fates }, { games }) {
  return games.map((game) => {
    const label = REPLACED[fates.get(game)?.data.reason];
    return label && link("game", game, label);
  });
}
