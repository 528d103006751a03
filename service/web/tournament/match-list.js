// Under a cross table: one player's matches with their opponents' names. On a phone, the table
// shows only a few of its columns at a time.

import { ownPlayerId } from "../game/identity.js";
import { field, select } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { matchCard } from "./bracket.js";
import { playerName } from "./words.js";

export function matchList(tournament, signal) {
  const choice = select({ onchange: draw }, []);
  const list = h("ul.matches");
  const panel = h("section.panel", h("h2", "Matches"), field("Show those of", choice), list);

  function draw() {
    const { players, matches } = tournament.view;
    panel.hidden = !matches.length;
    if (panel.hidden) return;
    // After the draw, the players no longer change.
    if (!choice.length) choice.append(...players.map(option));
    const chosen = matches.filter((match) => match.players.includes(choice.value));
    refill(list, chosen.map((match) => matchCard(tournament, match)));
  }

  const option = ({ id }) =>
    h("option", { value: id, selected: id === ownPlayerId() }, playerName(tournament, id).textContent);

  tournament.show(draw, signal);
  return panel;
}
