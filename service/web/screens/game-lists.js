// The home screen's lists: the tables that are open to all, and this browser's own games.

import { confirmed } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText, sleep } from "../lib/time.js";
import { forget, keptGames } from "../game/kept.js";
import { count, listOfNames } from "../game/words.js";
import { get } from "../net/api.js";

const REFRESH_EVERY = 3000;
const STAGES = { open: "Waiting for players", ready: "About to start", playing: "In play" };

export function listedGames(signal) {
  const content = h("div", h("p.hint", "Looking…"));
  keepListing(content, signal);
  return h("section.panel", h("h2", "Open tables"), content);
}

async function keepListing(content, signal) {
  let shown;
  for (;;) {
    const { games } = await get("/games?status=open&limit=10", { signal });
    // Redrawing an unchanged list would take the focus out of it.
    if (JSON.stringify(games) !== shown) {
      const empty = h("p.hint", "Nobody is waiting. A listed game shows up here.");
      fill(content, games.length ? h("ul.games", games.map(openTable)) : empty);
      shown = JSON.stringify(games);
    }
    await sleep(REFRESH_EVERY, signal);
  }
}

function openTable({ id, seats }) {
  const names = seats.filter((seat) => seat.kind).map((seat) => seat.name ?? `Seat ${seat.seat}`);
  return h("li", link(id, names, `${count(seats.length - names.length, "seat")} free`));
}

export function ownGames() {
  const heading = h("h2", { tabindex: -1 }, "Your games");
  const content = h("div");

  function draw() {
    const games = keptGames();
    const empty = h("p.hint", "The games that you play in this browser are kept here.");
    fill(content, games.length ? h("ul.games", games.map(row)) : empty);
  }

  function row(game) {
    const note = `${standing(game)} · ${dateText(game.since)}`;
    const button = h("button.quiet", { onclick: () => drop(game.id) }, "Forget");
    return h("li", link(game.id, game.summary?.names ?? [], note), button);
  }

  async function drop(id) {
    if (
      !(await confirmed(
        "Forget this game? Your seat in it and your receipts are lost.",
        "Forget it",
      ))
    )
      return;
    forget(id);
    draw();
    heading.focus();
  }

  draw();
  return h("section.panel", heading, content);
}

function standing({ seat, summary }) {
  if (!summary?.outcome) return STAGES[summary?.status ?? "open"];
  const { winner, drawn } = summary.outcome;
  if (winner === seat) return "You won";
  if (drawn.includes(seat)) return "You drew";
  return seat !== undefined && (winner !== null || drawn.length) ? "You lost" : "Ended";
}

function link(id, names, note) {
  const title = h("span", names.length ? listOfNames(names) : "An empty table");
  return h("a", { href: `#/game/${id}` }, title, h("small", note));
}
