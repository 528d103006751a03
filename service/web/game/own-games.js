// A player's games: those that this browser keeps, and those that the service lists for them.

import { firstRows } from "../net/pages.js";
import { lastNews } from "./disputes.js";
import { asPlayer, ownPlayerId, signedIn } from "./identity.js";
import { kept, keptGames } from "./kept.js";
import { resumeSeat } from "./moving.js";
import { refreshSummary, summaryOf } from "./summary.js";

const UNFINISHED = ["open", "ready", "playing"];
const MOST_UNFINISHED = 100;

export const isAwaited = ({ seat, summary, invited }) =>
  invited || Boolean(summary?.waiting?.includes(seat));

export class OwnGames {
  #listed = [];
  #asked = new Set();

  constructor(signal) {
    this.signal = signal;
  }

  /** Those that wait for the player come first, then the other unfinished ones, newest first. */
  get all() {
    const games = new Map(this.#listed.map((game) => [game.id, game]));
    for (const own of keptGames()) games.set(own.id, { ...games.get(own.id), ...own });
    const isOver = ({ summary, news }) => summary?.outcome || news?.lost;
    const group = (game) => (isOver(game) ? 2 : isAwaited(game) ? 0 : 1);
    return [...games.values()].sort((a, b) => group(a) - group(b) || b.since - a.since);
  }

  /** The leagues of those games, the newest game's first. */
  get leagues() {
    return [...new Set(this.all.map(({ summary }) => summary?.league).filter(Boolean))];
  }

  /** Asks about the first `count` games each time, and about the rest once. Calls `onChange` on news. */
  async refresh(count, onChange) {
    await this.list(count + 1);
    onChange();
    for (const [index, { id, summary }] of this.all.entries()) {
      const isShown = index < count;
      const isFirstTime = !this.#asked.has(id);
      const mayChange = !summary?.outcome && (isFirstTime || (isShown && !lastNews(id).lost));
      // A summary that an earlier release kept has no league, so it is asked for anew.
      const isOld = isShown && isFirstTime && summary?.league === undefined;
      if (!(mayChange || isOld) || !kept(id)) continue;
      this.#asked.add(id);
      await refreshSummary(id, this.signal);
      const isSame = JSON.stringify(kept(id)?.summary) === JSON.stringify(summary);
      if (!isSame || lastNews(id).lost) onChange();
    }
  }

  /** Asks the service for the newest games of whoever is signed in. */
  async list(count) {
    if (!signedIn()) return;
    try {
      const pages = [await this.#first(count)];
      // An unfinished game is listed however old it is.
      for (const status of pages[0].hasMore ? UNFINISHED : []) {
        pages.push(await this.#first(MOST_UNFINISHED, { status }));
      }
      const games = pages.flatMap((page) => page.rows);
      for (const { id, seats, result, created_at } of games) {
        if (!result) resumeSeat(id, seats, created_at);
      }
      this.#listed = games.map(entryOf);
    } catch (error) {
      if (!["unknown_token", "rate_limited"].includes(error.code)) throw error;
    }
  }

  #first(count, filters) {
    const query = { player: ownPlayerId(), ...filters };
    return asPlayer((token) => firstRows("games", query, count, this.signal, token));
  }
}

function entryOf(game) {
  const player = ownPlayerId();
  const seat = game.seats.find((each) => each.player === player)?.seat;
  return {
    id: game.id,
    since: Date.parse(game.created_at),
    seat,
    player,
    token: seat === undefined ? undefined : signedIn()?.token,
    invited: seat === undefined && game.status === "open",
    voided: game.voided,
    summary: summaryOf(game),
  };
}
