// "Your games" on the home screen, and the news of one of them on any other.

import { followNews, isOpen, lastNews } from "../game/disputes.js";
import { ownPlayer, SIGNED_OUT } from "../game/identity.js";
import { kept } from "../game/kept.js";
import { leaveGame } from "../game/leaving.js";
import { labelSeats } from "../game/names.js";
import { isAwaited, OwnGames } from "../game/own-games.js";
import { currentOffer } from "../game/rematch.js";
import { isBeforeDeal } from "../game/summary.js";
import { count, listOfNames, titlesOf } from "../game/words.js";
import { confirmed, oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { announce } from "../lib/notices.js";
import { dateText, whileInView } from "../lib/time.js";
import { nullIfRefused } from "../net/refusals.js";
import { outcomeText } from "./dispute-parts.js";
import { gameLink, leagueNote, PAGE, REFRESH_EVERY, STAGES } from "./game-lists.js";
import { ownLeagues } from "./leagues.js";
import { badges } from "./marks.js";

const NEWS_EVERY = 60_000;
// Each ended game that is shown is asked once for a rematch, and so many of the newest again and again.
const WATCHED_FOR_REMATCH = 3;
const NO_DEAL = { abandoned: "Abandoned", cancelled: "Cancelled", expired: "Expired" };

/** `reminders` are for the top of the screen, since on a phone the list is out of sight. */
export function ownGames(signal) {
  const games = new OwnGames(signal);
  const heading = h("h2", { tabindex: -1 }, "Your games");
  const content = h("div.stack");
  const more = h("button", { onclick: oneAtATime(showMore) }, "Show more games");
  const reminders = h("div.stack.parts.reminders");
  const followed = new Set();
  /** For each ended game that was asked about, the game that is on offer after it, or null. */
  const offers = new Map();
  let wanted = PAGE;

  function hasRematch({ id, summary }) {
    const offer = offers.get(id);
    // A table with fewer seats has none for whoever left the last one.
    const isForThem = offer?.seats.length >= summary?.seats?.length || !hasLeft(kept(id));
    return offer?.status === "open" && !kept(offer.id)?.token && isForThem;
  }

  function draw() {
    const { all } = games;
    const where = ownPlayer() ? "on any device are listed" : "in this browser are kept";
    const empty = h("p.hint", `The games that you play ${where} here.`);
    const list = all.length ? h("ul.games", all.slice(0, wanted).map(row)) : empty;
    refill(content, ownLeagues(games.leagues), list);
    more.hidden = all.length <= wanted;
    refill(
      reminders,
      awaitedReminder(all.filter(waitsForPlayer)),
      all.filter(hasRematch).map(rematchReminder),
      accountReminder(),
    );
  }

  function row(game) {
    const onclick = oneAtATime(() => drop(game.id));
    const button = h("button.quiet", { onclick, "data-key": `forget-${game.id}` }, "Forget");
    return h("li", ownLink(game, hasRematch(game)), canForget(game) && button);
  }

  async function showMore() {
    wanted += PAGE;
    await refresh();
    content.querySelectorAll("a")[wanted - PAGE]?.focus();
  }

  async function drop(id) {
    const own = kept(id);
    if (own && !(await confirmed(`Forget this game? ${costOfForgetting(own)}`, "Forget it"))) return;
    await leaveGame(id, { resign: own?.summary?.status === "playing" });
    draw();
    heading.focus();
  }

  async function refresh() {
    await games.refresh(wanted, draw);
    const shown = games.all.slice(0, wanted);
    const disputed = games.all.filter(({ id }) => lastNews(id).disputes.length);
    for (const { id, token } of [...shown, ...disputed]) {
      if (followed.has(id)) continue;
      followed.add(id);
      followNews(id, signal, draw, { every: NEWS_EVERY, token });
    }
    await askForRematches(shown.filter(mayHaveRematch));
  }

  async function askForRematches(ended) {
    for (const [index, { id, token }] of ended.entries()) {
      const offer = offers.get(id);
      const mayChange = offer ? !offer.round : index < WATCHED_FOR_REMATCH;
      if (offers.has(id) && !mayChange) continue;
      // If the service refuses, the game's own screen says why.
      offers.set(id, await currentOffer({ id, signal }, token).catch(nullIfRefused));
      draw();
    }
  }

  draw();
  whileInView(REFRESH_EVERY, signal, refresh);
  return { element: h("section.panel", heading, content, more), reminders };
}

export function announceGame({ id, summary }) {
  const text = summary.outcome ? "A table that you sat at has closed." : "Your game has begun.";
  announce(text, `#/game/${id}`, "Go to the table");
}

const mayHaveRematch = ({ id, token, summary, tournament }) =>
  token && !tournament && summary?.outcome && !lastNews(id).lost;

function hasLeft(own) {
  const { outcome, seats } = own?.summary ?? {};
  return outcome?.reason === "cancelled" ? Boolean(own.host) : Boolean(seats?.[own.seat]?.out);
}

/**
 * A registered player's unfinished game would only come back, unless forgetting closes its table.
 * That takes the seat's secret or the host's token. The table has Leave and Resign.
 */
function canForget({ id, player, summary, resignSecret, host, tournament }) {
  // Leaving a match is a forfeit, which only its own table offers.
  if (!kept(id) || (tournament && !summary?.outcome && !lastNews(id).lost)) return false;
  if (!player || summary?.outcome || lastNews(id).lost) return true;
  return isBeforeDeal(summary) && Boolean(resignSecret || host);
}

function rematchReminder({ id, summary }) {
  const noun = summary.outcome.reason in NO_DEAL ? "new table" : "rematch";
  const players = titlesOf(labelSeats(summary.seats));
  const link = h("a", { href: `#/game/${id}`, "data-key": `rematch-${id}` }, `See the ${noun}`);
  return h("p.warning", `A ${noun} is waiting for you: `, players, ". ", link);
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

function ownLink(game, hasRematch) {
  const news = lastNews(game.id);
  const newest = news.disputes.at(-1);
  const voided = game.voided ?? news.voided;
  const state = voided ? "Does not count" : standing(game);
  const notes = [
    (!news.lost || game.summary?.outcome) && (isAwaited(game) ? h("b.awaited-here", state) : state),
    hasRematch && h("b.awaited-here", "Play again"),
    leagueNote(game.summary?.league),
    news.lost && "The service has lost it",
    news.notices.length > 0 && "Notice from support",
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
