// The home screen's lists: the tables that are open to all, and this browser's own games.

import { confirmed } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText, sleep } from "../lib/time.js";
import { fetchNews, followNews, isOpen, lastNews } from "../game/disputes.js";
import { forget, kept, keptGames } from "../game/kept.js";
import { count, listOfNames } from "../game/words.js";
import { get } from "../net/api.js";
import { outcomeText } from "./dispute-parts.js";
import { badges } from "./marks.js";

const REFRESH_EVERY = 3000;
// So many of the newest ended games are asked about, to learn of a void that another player won.
const MOST_ASKED = 10;
export const STAGES = { open: "Waiting for players", ready: "About to start", playing: "In play" };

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

function openTable({ id, seats, preset }) {
  const names = seats.filter((seat) => seat.kind).map((seat) => seat.name ?? `Seat ${seat.seat}`);
  const note = `${count(seats.length - names.length, "seat")} free`;
  return h("li", link(id, names, note, badges({ preset })));
}

export function ownGames(signal) {
  const heading = h("h2", { tabindex: -1 }, "Your games");
  const content = h("div");
  const links = new Map();

  function draw() {
    const games = keptGames();
    const empty = h("p.hint", "The games that you play in this browser are kept here.");
    fill(content, games.length ? h("ul.games", games.map(row)) : empty);
  }

  function row(game) {
    links.set(game.id, ownLink(game));
    const button = h("button.quiet", { onclick: () => drop(game.id) }, "Forget");
    return h("li", links.get(game.id), button);
  }

  async function keepCurrent({ id }) {
    function show() {
      // The link itself stays, since it may have the focus.
      if (kept(id)) fill(links.get(id), [...ownLink(kept(id)).childNodes]);
    }
    const news = await fetchNews(id, signal);
    show();
    await followNews(id, signal, news, show);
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
  const games = keptGames();
  const recent = games.filter((game) => game.summary?.outcome).slice(0, MOST_ASKED);
  const disputed = games.filter(({ id }) => lastNews(id).disputes.length);
  new Set([...recent, ...disputed]).forEach(keepCurrent);
  return h("section.panel", heading, content);
}

function ownLink(game) {
  const { disputes, voided, lost } = lastNews(game.id);
  const newest = disputes.at(-1);
  const notes = [
    voided ? "Does not count" : standing(game),
    lost && "The service has lost it",
    newest && (isOpen(newest) ? "Dispute open" : `Ruled: ${outcomeText(newest).toLowerCase()}`),
    dateText(game.since),
  ];
  const marks = badges({ preset: game.summary?.preset, voided });
  return link(game.id, game.summary?.names ?? [], notes.filter(Boolean).join(" · "), marks);
}

function standing({ seat, summary }) {
  if (!summary?.outcome) return STAGES[summary?.status ?? "open"];
  const { winner, drawn } = summary.outcome;
  if (winner === seat) return "You won";
  if (drawn.includes(seat)) return "You drew";
  return seat !== undefined && (winner !== null || drawn.length) ? "You lost" : "Ended";
}

function link(id, names, note, marks) {
  const title = h("span", names.length ? listOfNames(names) : "An empty table");
  return h("a", { href: `#/game/${id}` }, h("div", marks), title, h("small", note));
}
