// "Your games" on the home screen, and the news of one of them on any other.

import { fetchNews, followNews, isOpen, lastNews } from "../game/disputes.js";
import { ownPlayer, SIGNED_OUT } from "../game/identity.js";
import { kept, keptGames } from "../game/kept.js";
import { leaveGame } from "../game/leaving.js";
import { labelSeats } from "../game/names.js";
import { isAwaited, OwnGames } from "../game/own-games.js";
import { isBeforeDeal } from "../game/summary.js";
import { count, listOfNames } from "../game/words.js";
import { confirmed, oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { announce } from "../lib/notices.js";
import { dateText, whileInView } from "../lib/time.js";
import { outcomeText } from "./dispute-parts.js";
import { gameLink, PAGE, REFRESH_EVERY, STAGES } from "./game-lists.js";
import { badges } from "./marks.js";

// So many of the newest ended games are asked about, to learn of a void that another player won.
const MOST_ASKED = 10;
const NO_DEAL = { abandoned: "Abandoned", cancelled: "Cancelled", expired: "Expired" };

/** `reminders` are for the top of the screen, since on a phone the list is out of sight. */
export function ownGames(signal) {
  const games = new OwnGames(signal);
  const heading = h("h2", { tabindex: -1 }, "Your games");
  const content = h("div");
  const more = h("button", { onclick: oneAtATime(showMore) }, "Show more games");
  const reminders = h("div.stack.reminders");
  let wanted = PAGE;

  function draw() {
    const { all } = games;
    const where = ownPlayer() ? "on any device are listed" : "in this browser are kept";
    const empty = h("p.hint", `The games that you play ${where} here.`);
    refill(content, all.length ? h("ul.games", all.slice(0, wanted).map(row)) : empty);
    more.hidden = all.length <= wanted;
    refill(reminders, awaitedReminder(all.filter(waitsForPlayer)), accountReminder());
  }

  function row(game) {
    const onclick = oneAtATime(() => drop(game.id));
    const button = h("button.quiet", { onclick, "data-key": `forget-${game.id}` }, "Forget");
    // A registered player's game in play would only come back, and can be resigned at its table.
    const stays = game.player && game.summary?.status === "playing" && !lastNews(game.id).lost;
    return h("li", ownLink(game), Boolean(kept(game.id)) && !stays && button);
  }

  async function showMore() {
    wanted += PAGE;
    await games.refresh(wanted, draw);
    content.querySelectorAll("a")[wanted - PAGE]?.focus();
  }

  async function drop(id) {
    const own = kept(id);
    if (own && !(await confirmed(`Forget this game? ${costOfForgetting(own)}`, "Forget it"))) return;
    await leaveGame(id, { resign: own?.summary?.status === "playing" });
    draw();
    heading.focus();
  }

  async function followRulings({ id }) {
    const news = await fetchNews(id, signal);
    draw();
    await followNews(id, signal, news, draw);
  }

  draw();
  whileInView(REFRESH_EVERY, signal, () => games.refresh(wanted, draw));
  const held = keptGames();
  const recent = held.filter((game) => game.summary?.outcome).slice(0, MOST_ASKED);
  const disputed = held.filter(({ id }) => lastNews(id).disputes.length);
  new Set([...recent, ...disputed]).forEach(followRulings);
  return { element: h("section.panel", heading, content, more), reminders };
}

export function announceGame({ id, summary }) {
  const text = summary.outcome ? "A table that you sat at has closed." : "Your game has begun.";
  announce(text, `#/game/${id}`, "Go to the table");
}

const waitsForPlayer = (game) => isAwaited(game) && !lastNews(game.id).lost;

function awaitedReminder(games) {
  if (!games.length) return null;
  const several = games.length > 1;
  const link = h(
    "a",
    { href: `#/game/${games[0].id}`, "data-key": "awaited" },
    several ? "Go to the newest" : "Go to it",
  );
  const text = several ? `${count(games.length, "game")} are` : "A game is";
  return h("p.warning", `${text} waiting for you. `, link);
}

function accountReminder() {
  const player = ownPlayer();
  if (!player || (player.saved && !player.refused)) return null;
  const [text, label] = player.refused
    ? [SIGNED_OUT, "Go to Account"]
    : ["Your name is kept only in this browser.", "Save your recovery code"];
  return h("p.warning", text, " ", h("a", { href: "#/account", "data-key": "account" }, label));
}

function costOfForgetting({ id, player, summary }) {
  const isOver = summary?.outcome || lastNews(id).lost;
  if (!isOver && isBeforeDeal(summary)) return "You leave the table, and it closes for everyone.";
  if (!isOver) return "You resign, and your receipts are lost.";
  return player
    ? "Your receipts are lost. The game stays in your account's list."
    : "Your seat in it and your receipts are lost.";
}

function ownLink(game) {
  const news = lastNews(game.id);
  const newest = news.disputes.at(-1);
  const voided = game.voided ?? news.voided;
  const state = voided ? "Does not count" : standing(game);
  const notes = [
    (!news.lost || game.summary?.outcome) && (isAwaited(game) ? h("b.awaited-here", state) : state),
    news.lost && "The service has lost it",
    newest &&
      (isOpen(newest) ? "Dispute open" : `Ruled: ${outcomeText(newest, voided).toLowerCase()}`),
    dateText(game.since),
  ];
  // The first release kept only the names.
  const seats = game.summary?.seats ?? game.summary?.names.map((name) => ({ name, kind: "guest" }));
  return gameLink(game.id, seats ?? [], notes, badges({ preset: game.summary?.preset, voided }));
}

function standing({ seat, summary, invited }) {
  if (summary?.outcome) return ending(seat, summary.outcome);
  if (invited) return "A seat is reserved for you";
  const { status = "open", waiting = [], seats = [] } = summary ?? {};
  if (waiting.includes(seat)) return status === "playing" ? "Your turn" : "Waiting for you";
  if (seats[seat]?.out) return "You are out";
  const labels = labelSeats(seats);
  const names = waiting.map((number) => labels[number].name);
  return names.length ? ["Waiting for ", listOfNames(names)] : STAGES[status];
}

function ending(seat, { winner, drawn, reason }) {
  if (winner === seat) return "You won";
  if (drawn.includes(seat)) return "You drew";
  const wasPlayed = winner !== null || drawn.length > 0;
  return seat !== undefined && wasPlayed ? "You lost" : (NO_DEAL[reason] ?? "Ended");
}
