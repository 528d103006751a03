// Events and rules in words. A sentence is a list of texts and name elements.

import { h } from "../lib/dom.js";
import { titleOf } from "./names.js";

const RANKS = { J: "jack", Q: "queen", K: "king", A: "ace" };
const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const NO_WINNER = {
  abandoned: "The game was abandoned before the deal",
  cancelled: "The host cancelled the game",
  expired: "The game expired before the deal",
};

/** Isolated, so that a right-to-left name cannot reorder the words around it. */
export const nameOf = (name) => h("bdi", name);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const ordinal = (n) => ["1st", "2nd", "3rd"][n - 1] ?? `${n}th`;

export const cardName = (card) => `${RANKS[card[0]] ?? card.slice(0, -1)} of ${SUITS[card.at(-1)]}`;

export function listOfNames(names, show = nameOf) {
  const before = (index) => (index === 0 ? "" : index === names.length - 1 ? " and " : ", ");
  return names.flatMap((name, index) => [before(index), show(name)]);
}

/** Everyone at a table, with their marks. */
export function titlesOf(labels) {
  const taken = labels.filter(({ name }) => name !== null);
  return taken.length ? listOfNames(taken, titleOf) : "An empty table";
}

export const seatNames = (table, numbers) => listOfNames(numbers.map((n) => table.seats[n].name));

/** For the service's own sentences, which hold names as plain text. */
export function isolateNames(sentence, table) {
  const names = table.seats.map((seat) => seat.name).filter((name) => name && /[^ -~]/.test(name));
  if (!names.length) return sentence;
  const escaped = names
    .sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[!-/:-@[-^{-~]/g, "\\$&"));
  return sentence
    .split(new RegExp(`(${escaped.join("|")})`))
    .map((part, i) => (i % 2 ? nameOf(part) : part));
}

export function outcome(table) {
  const { reason, winner, drawn } = table.result;
  if (winner !== null) return [seatNames(table, [winner]), " wins the game"];
  // A tournament's match has no host. These words are true of any game that has the tag.
  if (reason === "cancelled" && table.setup.tags?.tournament) return ["The game was called off"];
  return drawn.length ? [seatNames(table, drawn), " draw"] : [NO_WINNER[reason]];
}

export function rulesInWords({ rules, turn_seconds, hands }) {
  return [
    `The highest card takes the table, and aces are ${rules.ace}.`,
    {
      tied: "A tie for highest starts a war among the tied.",
      everyone: "A tie for highest starts a war for everyone.",
      any_match: "Any two equal ranks start a war for everyone.",
    }[rules.war],
    `A war is ${count(rules.war_cards, "card")} face down and one face up.`,
    rules.short_war === "lose"
      ? "A player who cannot finish a war is out."
      : "A player who is short of cards keeps the last one to flip.",
    rules.reshuffle ? "Won cards are shuffled into the next hand." : "Won cards keep their order.",
    `After ${count(rules.max_rounds, "round")}, whoever holds the most wins.`,
    turn_seconds && `After ${count(turn_seconds, "second")}, the clock flips for a player.`,
    hands && "Whoever created this game chose the hands.",
  ].filter(Boolean);
}
