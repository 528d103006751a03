// A game that is a tournament's match: how that is known, and what its screens say of it.

import { keep, kept } from "../game/kept.js";
import { h, refill } from "../lib/dom.js";
import { report } from "../lib/notices.js";
import { Refusal } from "../net/api.js";
import { showAgain } from "../screens/parts.js";
import { ID, isOver, openTournament } from "./tournament.js";
import { deadlineText, REOPENED, roundName, tellForfeit, tickCountdowns, tournamentName } from "./words.js";

/** Null for an ordinary game. Any app can set a game's tags, so only the tournament is believed. */
export async function matchOf(game, tags, signal) {
  if (!new RegExp(`^${ID}$`).test(tags?.tournament)) return null;
  let tournament;
  try {
    tournament = await openTournament(tags.tournament, signal);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.code !== "tournament_not_found") {
      report(`This game may be a tournament's match, but that could not be checked. ${error.message}`);
    }
    return null;
  }
  tournament.follow(signal);
  const find = () => tournament.view.matches.find(({ games }) => games.includes(game));
  if (find()) return new Match(tournament, find().number, game, signal);
  // A match's game is made a moment before the tournament names it.
  tournament.show(() => find() && showAgain(), signal);
  return null;
}

class Match {
  constructor(tournament, number, game, signal) {
    Object.assign(this, { tournament, number, game, signal });
    this.address = `#/tournament/${tournament.id}`;
    tickCountdowns(signal);
    this.markSeat();
  }

  get view() {
    return this.tournament.view.matches[this.number - 1];
  }

  /** The event after which this game no longer was the match's open one, if there has been one. */
  get fate() {
    return this.tournament.fates.get(this.game);
  }

  /** Whether the tournament is waiting for this game's result. */
  get isOpen() {
    return !this.fate && !isOver(this.tournament.view);
  }

  /** Other screens treat a match's seat with care, and do not ask the tournament. */
  markSeat() {
    if (kept(this.game)) keep(this.game, { tournament: this.tournament.id });
  }

  /** Says whose match the game is, and whether it still counts. */
  line() {
    const { tournament } = this;
    const element = h("div.stack.match-line");
    tournament.show(() => {
      const link = h("a", { href: this.address, "data-key": "tournament" }, tournamentName(tournament.view));
      const warning = this.#whyItDoesNotCount();
      refill(
        element,
        h("p", link, ` · ${roundName(tournament.view, this.view.round)}`),
        warning && h("p.warning", { role: "status" }, warning),
      );
    }, this.signal);
    return element;
  }

  /** For a game in play, whose opponent may have checked in and left. */
  deadlineNote() {
    const element = h("p.hint.goal.parts");
    const note = () => ["At ", deadlineText(this.view.deadline), " the service plays out what is left."];
    this.tournament.show(() => refill(element, this.isOpen && note()), this.signal);
    return element;
  }

  wayBack() {
    return h("a.button.primary", { href: this.address, "data-key": "back" }, "Back to the tournament");
  }

  #whyItDoesNotCount() {
    const { fate, tournament } = this;
    if (!fate) return !this.isOpen && "The tournament was cancelled, so this game decides no match.";
    if (fate.type === "match_reopened") {
      return `This game ${REOPENED[fate.data.reason]}. It does not count in the tournament.`;
    }
    if (fate.data.reason !== "played") {
      return [tellForfeit(tournament, fate.data), " Nothing at this table changes that."];
    }
    return this.view.voided && "It was ruled void after the tournament had ended, so the places stand.";
  }
}
