// The home screen's list of the tables that are open to all, and the row of any list of games.

import { oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { whileInView } from "../lib/time.js";
import { ownPlayerId } from "../game/identity.js";
import { kept } from "../game/kept.js";
import { labelSeats } from "../game/names.js";
import { count, nameOf, titlesOf } from "../game/words.js";
import { firstRows } from "../net/pages.js";
import { houseRules } from "./house-rules.js";
import { badges } from "./marks.js";

export const REFRESH_EVERY = 3000;
export const PAGE = 10;
export const STAGES = { open: "Waiting for players", ready: "About to start", playing: "In play" };

export function listedGames(signal) {
  const content = h("div", h("p.hint", "Looking…"));
  const more = h("button", { onclick: oneAtATime(showMore), hidden: true }, "Show more tables");
  let wanted = PAGE;

  async function refresh() {
    const asked = wanted;
    const { rows, hasMore } = await firstRows("games", { status: "open" }, asked, signal);
    if (asked !== wanted) return;
    const tables = rows.filter((game) => seatsFree(game) > 0).map(openTable);
    const empty = h("p.hint", "Nobody is waiting. A listed game shows up here.");
    refill(content, tables.length ? h("ul.games", tables) : !hasMore && empty);
    more.hidden = !hasMore;
  }

  async function showMore() {
    const shown = content.querySelectorAll("a").length;
    wanted += PAGE;
    await refresh();
    content.querySelectorAll("a")[shown]?.focus();
  }

  whileInView(REFRESH_EVERY, signal, refresh);
  return h("section.panel", h("h2", "Open tables"), content, more);
}

const seatsFree = ({ seats }) =>
  seats.filter(({ kind, reserved }) => !kind && [null, ownPlayerId()].includes(reserved)).length;

function openTable(game) {
  const notes = [
    `${count(seatsFree(game), "seat")} free`,
    kept(game.id)?.token && "You are at this table",
    leagueNote(game.tags.league),
    ...houseRules(game),
  ];
  return h("li", gameLink(game.id, game.seats, notes, badges(game)));
}

export const leagueNote = (league) => league && ["League: ", nameOf(league)];

export function gameLink(id, seats, notes, marks) {
  const parts = notes.filter(Boolean).map((note, index) => [index > 0 && " · ", note]);
  return h(
    "a",
    { href: `#/game/${id}`, "data-key": id },
    h("div", marks),
    h("span", titlesOf(labelSeats(seats))),
    h("small", parts),
  );
}
