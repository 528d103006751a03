// Cards, people, numbers and times in plain words.

import { rankOf } from "./cards.js";

const RANKS = { J: "jack", Q: "queen", K: "king", A: "ace" };
const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };
const LONGEST_NAME = 40;
const EVENTS = new Map([
  ["game_created", "a new game"],
  ["player_joined", "a player joining"],
  ["entropy_revealed", "a share of the shuffle"],
  ["cards_dealt", "the deal"],
  ["card_flipped", "a flip"],
  ["war_declared", "a war"],
  ["cards_placed", "cards laid face down"],
  ["pile_collected", "the table being collected"],
  ["pile_reshuffled", "a new hand"],
  ["player_eliminated", "a player going out"],
  ["game_ended", "the end of the game"],
]);

export const eventName = (type) => EVENTS.get(type) ?? "something unknown";

export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const cards = (number) => (number ? count(number, "card") : "no cards");

export const listed = (items) =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("");

export const rankName = (card) => RANKS[rankOf(card)] ?? rankOf(card);

export const cardName = (card) => `the ${rankName(card)} of ${SUITS[card.at(-1)]} (${card})`;

export function duration(milliseconds) {
  const parts = [];
  let left = milliseconds;
  for (const [unit, length] of Object.entries(UNITS)) {
    if (left >= length) parts.push(count(Math.floor(left / length), unit));
    left %= length;
  }
  return listed(left || !parts.length ? [...parts, count(left / 1000, "second")] : parts);
}

/** Returns what to call each seat. People count seats from 1, and bots among themselves. */
export function namer({ names, bots }) {
  const called = new Map(names);
  [...bots].filter(Number.isInteger).sort().forEach((seat, index) => {
    called.set(seat, bots.size > 1 ? `Bot ${index + 1}` : "Bot");
  });
  return (seat) => {
    const name = called.get(seat);
    if (!name) return `Seat ${seat + 1}`;
    const shared = [...called.values()].filter((other) => other === name).length > 1;
    return shared ? `${harmless(name)} (seat ${seat + 1})` : harmless(name);
  };
}

/** A name must not be able to turn the sentence around it backwards. */
function harmless(name) {
  const short = [...name.slice(0, 2 * LONGEST_NAME)].slice(0, LONGEST_NAME).join("");
  const text = short.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, "\ufffd");
  return /[^ -\u058f]/.test(text) ? `\u2068${text}\u2069` : text;
}
