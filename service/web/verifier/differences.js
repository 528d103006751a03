// How an event differs from the one that the rules write, in a player's words.

import { DECK } from "./cards.js";
import { quote, same } from "./json.js";
import { MOST_SEATS } from "./shapes.js";
import { cardName, cards, count, eventName, listed } from "./words.js";

const ENDINGS = new Map([
  ["last_player", "one player being left"],
  ["all_out", "everyone being out"],
  ["round_limit", "the limit of rounds"],
  ["no_cards", "having no cards"],
  ["short_war", "having too few cards for a war"],
  ["resigned", "a resignation"],
  ["timed_out", "not being ready in time"],
]);

const isNumber = (value) => Number.isInteger(value) && value >= 0;
const isSeat = (value) => isNumber(value) && value < MOST_SEATS;

/** For each field, its part in a sentence, and its value in words. False for a value of no sense. */
function fieldsFor(name) {
  const seats = (value) =>
    Array.isArray(value) &&
    value.length <= MOST_SEATS &&
    value.every(isSeat) &&
    (listed(value.map(name)) || "nobody");
  const seat = (value) => (value === null ? "nobody" : seats([value]));
  return {
    seat: ["the player", seat],
    winner: ["the winner", seat],
    drawn: ["drawing", seats],
    fighters: ["going to war", seats],
    card: ["the card", (value) => DECK.includes(value) && cardName(value)],
    count: ["the number", (value) => isNumber(value) && cards(value)],
    round: ["the round", (value) => isNumber(value) && `round ${value}`],
    rounds: ["the length", (value) => isNumber(value) && count(value, "round")],
    depth: ["the depth", (value) => isNumber(value) && `war ${value} of the round`],
    reason: ["the reason", (value) => ENDINGS.get(value)],
    places: ["the places by seat"],
    hands: ["the hands that were dealt"],
    counts: ["the sizes of the hands"],
    aside_count: ["the number set aside", (value) => isNumber(value) && cards(value)],
  };
}

/** Completes the sentence "Event 5 …". `name` says what a seat is called. */
export function differenceOf(event, { type, data }, name) {
  const whose = isSeat(data.seat) ? ` for ${name(data.seat)}` : "";
  if (event.type !== type) {
    return `shows ${eventName(event.type)}, but the rules call for ${eventName(type)}${whose}`;
  }
  const field = Object.keys(data).find((each) => !same(event.data?.[each], data[each]));
  if (!field) return "has a field too many";
  const [part, inWords] = fieldsFor(name)[field] ?? [`its “${field}”`];
  const [found, expected] = [event.data?.[field], data[field]].map(
    (value) => inWords?.(value) || quote(value),
  );
  const shown = `${eventName(type)}${field === "seat" ? "" : whose}`;
  return `shows ${shown} with ${found} as ${part}, but the rules give ${expected}`;
}
