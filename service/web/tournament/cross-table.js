// A round robin as a cross table: a row for each player, and a column for each opponent.

import { ownPlayerId } from "../game/identity.js";
import { h } from "../lib/dom.js";
import { isOver, resultFor } from "./tournament.js";
import { playerName } from "./words.js";

const TOTALS = { won: "W", drew: "D", lost: "L" };

export const LEGEND =
  "Read along a row, and scroll for more. A column has the number of the opponent's row. " +
  "W won, D drew, L lost, +\u00a0won by forfeit, −\u00a0lost by forfeit, ●\u00a0open now. Each leads to its game.";

export function crossTable(tournament) {
  const rows = rowsOf(tournament.view);
  const heading = (text, label) => h("th", { scope: "col", "aria-label": label }, text);
  const nameIn = (id) => playerName(tournament, id).textContent;
  const row = (own, index) =>
    h(
      "tr",
      { "data-own": own.id === ownPlayerId() },
      h("th", { scope: "row" }, h("div", h("small", index + 1), playerName(tournament, own.id))),
      Object.keys(TOTALS).map((result) => h("td.total", own[result])),
      rows.map(({ id }) => cell(tournament, own, id, nameIn(id))),
    );
  const headings = [
    heading("Player"),
    Object.entries(TOTALS).map(([result, letter]) => heading(letter, result)),
    rows.map(({ id }, index) => heading(index + 1, `${index + 1}, ${nameIn(id)}`)),
  ];
  return h("table.cross", h("thead", h("tr", headings)), h("tbody", rows.map(row)));
}

/** Each player's totals and their matches by opponent, in the order that the places will have. */
function rowsOf({ players, matches }) {
  const blank = (id) => ({ id, won: 0, drew: 0, lost: 0, against: new Map() });
  const rows = new Map(players.map(({ id }) => [id, blank(id)]));
  for (const match of matches) {
    for (const [seat, player] of match.players.entries()) {
      const [row, result] = [rows.get(player), resultFor(player, match)];
      row.against.set(match.players[1 - seat], match);
      if (result) row[result] += 1;
    }
  }
  return [...rows.values()].sort((a, b) => b.won - a.won || a.lost - b.lost);
}

function cell({ view }, own, opponent, name) {
  const match = own.against.get(opponent);
  if (!match) return h("td.self");
  const result = resultFor(own.id, match);
  if (!result && (match.status === "waiting" || isOver(view))) return h("td");
  const wasPlayed = match.reason === "played";
  let [mark, words] = ["●", "open now"];
  if (wasPlayed) [mark, words] = [TOTALS[result], result];
  else if (result) [mark, words] = [result === "won" ? "+" : "−", `${result} by forfeit`];
  const label = `${mark}: ${words} against ${name}${match.voided ? ", later ruled void" : ""}`;
  const href = `#/${wasPlayed ? "replay" : "game"}/${match.game}`;
  const attributes = { "aria-label": label, title: label, "data-key": `${own.id}-${opponent}` };
  return h(
    "td",
    { "data-result": result ?? "open", "data-void": match.voided },
    match.game ? h("a", { href, ...attributes }, mark) : h("span", { role: "img", ...attributes }, mark),
  );
}
