// What an event did and why, in a few words. A sentence is a list of texts and name elements.

import { h } from "../lib/dom.js";
import { held } from "./fold.js";
import { titleOf } from "./names.js";
import { cardName, count, listOfNames, outcome } from "./words.js";

// The default limit, which hardly a game reaches.
export const MOST_ROUNDS = 10_000;
const ACES_LOW_TO_HIGH = "A 2 3 4 5 6 7 8 9 10 J Q K A".split(" ");
const FLIPPED_FOR = { host: "The host flips", clock: "Time is up: the clock flips" };

/** The goal of the game, for someone who has never played. */
export function goalOf({ setup: { rules } }) {
  const limit = `, or hold the most after ${count(rules.max_rounds, "round")}`;
  const goal = `Win all the cards${rules.max_rounds < MOST_ROUNDS ? limit : ""}.`;
  return `${goal} The highest flip takes the round's cards, and a tie starts a war.`;
}

export function tell(timeline, version) {
  const { type, data } = timeline.event(version);
  const { latest } = timeline;
  const who = data.seat === undefined ? null : named(latest, data.seat);
  const before = () => timeline.tableAt(version - 1);
  switch (type) {
    case "game_created":
      return [`A table is set for ${data.seat_count}`];
    case "player_joined":
      return [who, " sits down"];
    case "entropy_revealed":
      return [who, " adds to the shuffle"];
    case "cards_dealt":
      return ["The cards are dealt. Win them all to win the game"];
    case "card_flipped":
      return data.by in FLIPPED_FOR
        ? [`${FLIPPED_FOR[data.by]} the ${cardName(data.card)} for `, who]
        : [who, ` flips the ${cardName(data.card)}`];
    case "war_declared":
      return [
        `${whyWar(before())}: `,
        several(latest, data.fighters),
        data.depth > 1 ? " go to war again" : " go to war",
      ];
    case "cards_placed":
      return [who, ` lays ${count(data.count, "card")} face down`];
    case "pile_collected":
      return tellCollection(timeline, version, "takes");
    case "pile_reshuffled":
      return [who, latest.setup.rules.reshuffle ? " shuffles their pile" : " picks up their pile"];
    case "player_eliminated":
      return [who, whyOut(before(), data)];
    case "game_ended":
      if (data.winner !== null) return [named(latest, data.winner), " wins the game"];
      return data.drawn.length ? [several(latest, data.drawn), " draw"] : outcome(latest);
  }
}

/** Like `tell`, but a round's deciding flip also says which card is the highest. */
export function tellWithVerdict(timeline, version) {
  const decides =
    timeline.event(version).type === "card_flipped" &&
    timeline.event(version + 1)?.type === "pile_collected";
  return [tell(timeline, version), decides && [" (", whyWon(timeline, version + 1), ")"]];
}

/** How the last round ended, if only bots have moved since. They flip before anyone can read it. */
export function tellLastRound(timeline, version) {
  const isBots = ({ type, data }) => data.by === "bot" || type === "pile_reshuffled";
  let last = version;
  while (isBots(timeline.event(last))) last -= 1;
  const { type } = timeline.event(last);
  if (last === version || timeline.event(version + 1)?.type === "pile_collected") return null;
  if (type === "pile_collected") return ["Last round, ", tellCollection(timeline, last, "took")];
  return ["cards_dealt", "player_eliminated"].includes(type) ? tell(timeline, last) : null;
}

/** What started the war that the viewer must flip in, if no person has moved since. */
export function tellWar(timeline, table, own) {
  if (!table.warDepth || !table.toFlip.includes(own)) return null;
  const isAutomatic = ({ type, data }) =>
    data.by === "bot" || ["cards_placed", "pile_reshuffled"].includes(type);
  let { version } = table;
  while (isAutomatic(timeline.event(version))) version -= 1;
  return timeline.event(version).type === "war_declared" ? tell(timeline, version) : null;
}

/** Why an ended game ended as it did, as sentences. `own` is the viewer's seat, or null. */
export function whyEnded(timeline, own) {
  const { result, setup } = timeline.latest;
  const exits = timeline.events.filter(({ type }) => type === "player_eliminated");
  const matters = ({ data }) =>
    data.seat === own ||
    ["resigned", "timed_out"].includes(data.reason) ||
    (result.reason === "last_player" && data === exits.at(-1).data);
  const flips = timeline.events.filter(({ type }) => type === "card_flipped").map((e) => e.data);
  const limit = count(setup.rules.max_rounds, "round");
  return [
    ...exits.filter(matters).map((exit) => tellExit(timeline, exit, own)),
    result.reason === "round_limit" && `After the limit of ${limit}, the most cards win.`,
    result.reason === "all_out" && "Nobody had enough cards to finish the last war.",
    tellClock(timeline.latest, flips),
    whoPlayedOut(result, flips),
  ].filter(Boolean);
}

function tellCollection(timeline, version, verb) {
  const { data } = timeline.event(version);
  const who = named(timeline.latest, data.seat);
  return [who, ` ${verb} ${count(data.count, "card")}: `, whyWon(timeline, version)];
}

function tellExit(timeline, { version, data: { seat, round, reason } }, own) {
  const events = timeline.eventsOf(round);
  const lost = events.find(({ type }) => type === "pile_collected");
  // At the speed "Instant", or after a reload, this card was never on the screen.
  const flip = events.findLast(({ type, data }) => type === "card_flipped" && data.seat === seat);
  return [
    round > 0 && whenOut(round, timeline.latest.result),
    reason === "no_cards" && lost && [tell(timeline, lost.version), ". "],
    tell(timeline, version),
    ".",
    seat === own && flip ? ` Your last flip was the ${cardName(flip.data.card)}.` : null,
  ];
}

/** A round that a resignation ended before its first flip is not among the game's rounds. */
function whenOut(round, { rounds }) {
  if (round <= rounds) return `In round ${round.toLocaleString("en")}, `;
  return rounds ? `After ${count(rounds, "round")}, ` : "Right after the deal, ";
}

function tellClock(table, flips) {
  const late = flips.filter(({ by }) => by === "clock").map(({ seat }) => seat);
  const made = `Time ran out, so the clock made ${count(late.length, "flip")} for `;
  return late.length > 0 && [made, several(table, [...new Set(late)]), "."];
}

/** Says so if the host or the bots made the game's last flips. */
function whoPlayedOut({ rounds }, flips) {
  const last = flips.findLast(({ by }) => by !== "bot");
  if (last?.by === "host") {
    const since = flips.findLastIndex(({ by }) => by === "player" || by === "clock") + 1;
    return `The host played the game out from round ${flips[since].round.toLocaleString("en")}.`;
  }
  const botsOnly = last ? rounds - last.round : 0;
  return botsOnly > 0 && `The bots played the last ${count(botsOnly, "round")} by themselves.`;
}

const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** The seat's colour tells two long names apart where both are cut. */
const named = ({ seats }, seat) =>
  h(`span.named.colour-${seat}`, titleOf({ ...seats[seat], registered: false }));

/** More than two are counted, so that the sentence fits on the table. */
function several(table, seats) {
  if (seats.length > 2) return `${seats.length} players`;
  return listOfNames(seats, (seat) => named(table, seat));
}

/** The ranks of the cards that are compared, highest first. */
function contest({ seats, warDepth, fighters, setup }) {
  const order = ACES_LOW_TO_HIGH.slice(setup.rules.ace === "low" ? 0 : 1);
  const strength = (card) => order.indexOf(card.slice(0, -1));
  return seats
    .filter(({ number, out }) => !out && (!warDepth || fighters.includes(number)))
    .map(({ faces }) => faces.at(-1))
    .filter(Boolean)
    .sort((a, b) => strength(b) - strength(a))
    .map((card) => cardName(card).split(" ")[0]);
}

function whyWar(table) {
  const ranks = contest(table);
  const tied = ranks.find((rank, index) => rank === ranks[index + 1]);
  if (!tied) return "Every fighter is out";
  return `${capital(tied)}s tie`;
}

function whyWon(timeline, version) {
  const table = timeline.tableAt(version - 1);
  const [best, next] = contest(table);
  if (next) return `${best} beats ${next}${next === "ace" ? ", as aces are low" : ""}`;
  const { seat, reason } = timeline.event(version - 1).data;
  if (reason === "resigned") return [named(table, seat), " resigned"];
  return table.fighters.length === 2 && best
    ? [named(table, seat), " had too few for the war"]
    : "the others had too few for the war";
}

function whyOut({ seats, setup: { rules } }, { seat, reason, round }) {
  if (reason === "resigned") return round ? " resigns" : " leaves the table";
  if (reason === "timed_out") return " did not reveal in time";
  if (reason === "no_cards") return " is out, with no cards left";
  const needed = rules.short_war === "lose" ? rules.war_cards + 1 : 1;
  return ` is out: too few cards for the war (${held(seats[seat])} of ${needed})`;
}
