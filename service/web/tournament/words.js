// A tournament in words. A sentence is a list of texts and name elements.

import { titleOf } from "../game/names.js";
import { listOfNames, nameOf } from "../game/words.js";
import { h } from "../lib/dom.js";
import { dateText, timeLeft } from "../lib/time.js";
import { serviceNow } from "../net/clock.js";

export const KINDS = { knockout: "Knockout", round_robin: "Round robin" };
export const STATUSES = {
  open: "Open for entries",
  playing: "In play",
  closing: "Time for disputes",
  ended: "Ended",
  cancelled: "Cancelled",
};
const LAST_ROUNDS = ["Final", "Semi-final", "Quarter-final"];

export const tournamentName = ({ name }) => nameOf(name ?? "An unnamed tournament");

export const playerName = ({ labels }, id) => titleOf(labels.get(id));

export const playerNames = (tournament, ids) =>
  listOfNames(ids.filter(Boolean), (id) => playerName(tournament, id));

export function roundName({ kind, matches }, round) {
  return (kind === "knockout" && LAST_ROUNDS[matches.at(-1).round - round]) || `Round ${round}`;
}

/** Takes the data of a `match_decided` that was not played. */
export function tellForfeit(tournament, { players, winner }) {
  const losers = players.filter((player) => player && player !== winner);
  const who = playerNames(tournament, losers);
  const empty = "An earlier match sent no player on";
  if (winner) {
    const wins = [playerName(tournament, winner), " wins without a game."];
    return losers.length ? [who, " forfeited, so ", wins] : [`${empty}, so `, wins];
  }
  return losers.length ? [who, " forfeited, so nobody wins."] : `${empty}, so nobody wins.`;
}

/** By the `reason` of a `match_reopened`: what became of the match's game. */
export const REOPENED = {
  void: "was ruled void, so the match was reopened",
  annulled: "was annulled, since an earlier match was ruled void",
  drawn: "was a draw, so the match got another game",
  unplayed: "ended with no deal, so the match got another game",
};

/** Such as "Dec 25, 2026, 9:30 PM (in 14 min)". `tickCountdowns` keeps the second part current. */
export function deadlineText(time) {
  const left = h("span.countdown", { "data-time": time }, remaining(time));
  return [h("b", dateText(time)), " ", left];
}

export function tickCountdowns(signal) {
  const timer = setInterval(() => {
    for (const each of document.querySelectorAll(".countdown")) {
      each.textContent = remaining(each.dataset.time);
    }
  }, 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
}

function remaining(time) {
  const seconds = Math.ceil((Date.parse(time) - serviceNow()) / 1000);
  return seconds > 0 ? `(in ${timeLeft(seconds)})` : "(time is up)";
}
