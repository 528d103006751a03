// The account of a round: who laid what and when, and which rule decided.

import { rankOf } from "./cards.js";
import { cardName, cards, count, duration, listed, namer, rankName } from "./words.js";

const NOTABLE_WAIT = 1000;

const TELL = {
  game_created: ({ data }) => `The game is created for ${data.seat_count} players.`,
  player_joined: ({ data, who }) => `${who} takes seat ${data.seat + 1}${shareOf(data)}.`,
  entropy_revealed: ({ who }) => `${who} reveals the share of the shuffle that they promised.`,
  cards_dealt: dealt,
  card_flipped: flipped,
  pile_reshuffled: ({ data, who, rules }) =>
    `${who} has an empty hand, so their discard pile of ${cards(data.count)} ` +
    `${rules.reshuffle ? "is shuffled into" : "becomes, in the same order,"} a new hand.`,
  war_declared: war,
  cards_placed: ({ data, hidden, who, verified }) =>
    `${who} lays ${cards(data.count)} face down` +
    `${verified ? `: ${listed(hidden.cards.map(cardName))}` : ""}.`,
  pile_collected: (step) => [
    whyWon(step),
    `${step.who} collects ${cards(step.data.count)}, and now holds ${step.why.holds}.`,
  ],
  player_eliminated: eliminated,
  game_ended: ended,
};

/** The last round that can be told, or null. Nothing from the first fault on is told. */
export const lastRound = ({ steps }) => steps.at(-1)?.round ?? null;

/** Returns a `{ time, sentences }` for each moment of the round. Round 0 runs up to the deal. */
export function accountOf({ steps, names, bots, table, verdict }, round) {
  const [moments, name] = [[], namer({ names, bots })];
  const context = {
    name,
    setup: table.setup,
    rules: table.rules,
    verified: verdict === "verified",
  };
  for (const step of steps.filter((each) => each.round === round)) {
    if (moments.at(-1)?.time !== step.time) moments.push({ time: step.time, sentences: [] });
    const told = TELL[step.type]({ ...step, ...context, who: name(step.data.seat) });
    moments.at(-1).sentences.push(...[told].flat().filter(Boolean));
  }
  return moments;
}

function shareOf({ commitment, entropy }) {
  if (commitment) return ", and promises a share of the shuffle";
  return entropy ? ", and gives a share of the shuffle openly" : "";
}

function dealt({ data, name, setup }) {
  if (setup.hands) {
    const hands = setup.hands.map((hand, seat) => `${hand.join(" ")} to ${name(seat)}`);
    return `The hands that the game's creator chose are dealt: ${listed(hands)}.`;
  }
  const aside = data.aside_count ? `, with ${cards(data.aside_count)} set aside unseen` : "";
  return `The deck is shuffled and dealt, ${cards(data.counts[0])} each${aside}.`;
}

function flipped({ data, who, why: { wait } }) {
  const flips = `${who} flips ${cardName(data.card)}`;
  if (data.by === "clock") return `${flips}. ${clockWaited(wait)}, and then made the flip.`;
  const after = wait.waited >= NOTABLE_WAIT ? `, after ${duration(wait.waited)}` : "";
  return `${flips}${after}.${data.by === "host" ? " The host made the flip." : ""}`;
}

const clockWaited = ({ waited, allowed, idle }) =>
  `The clock waited ${duration(waited)}${idle ? " for anybody to act" : ""}` +
  ` (the limit is ${duration(allowed)})`;

function war({ data, why: { tie, among, holdings }, name, rules }) {
  const title = data.depth === 1 ? "War" : `War again, number ${data.depth} of this round`;
  const fighters = listed(data.fighters.map(name));
  const lastCards = rules.short_war === "last_card" && holdings.filter(Boolean).length > 1;
  const wider = rules.war === "any_match" ? "any two equal ranks start a war for all" : "all fight";
  return [
    tie
      ? `${title}: ${listed(tie.seats.map(name))} tie${tie.highest ? " for the highest card" : ""}` +
        ` with ${rankName(tie.card)}s, and suits never count.`
      : `${title}: every fighter is out, so ${fighters}, who still hold cards, take it over.`,
    tie?.seats.length < data.fighters.length && `In this game ${wider}, so ${fighters} fight.`,
    data.fighters.length < among && "Only those who tied fight.",
    ...holdings.map(
      (holds, index) =>
        lastCards &&
        holds > 0 &&
        holds <= rules.war_cards &&
        `${name(data.fighters[index])} holds only ${cards(holds)}, ` +
          "and in this game keeps the last for the flip.",
    ),
    !rules.war_cards && "In this game no cards are laid face down in a war.",
  ];
}

function whyWon({ who, rules, why: { rule, card, beaten, war } }) {
  const prize = war ? "the war" : "the round";
  if (rule === "highest") {
    const low = rules.ace === "low" && beaten.some((other) => rankOf(other) === "A");
    return (
      `The highest card wins: ${cardName(card)} beats ${listed(beaten.map(cardName))}` +
      `${low ? ", since aces are low in this game" : ""}. ${who} wins ${prize}.`
    );
  }
  return {
    alone: `${who} is the only one left in ${prize}, and wins it with no more cards laid.`,
    richest: `No fighter can finish the war, so ${who}, who holds the most cards, wins it.`,
    onlooker: `Every fighter is out, so the table goes to ${who}, the only player who still holds cards.`,
  }[rule];
}

function eliminated({ data, who, why: { held, laid, needed, wait } }) {
  if (data.reason === "no_cards") return `${who} has no cards left, and is out.`;
  if (data.reason === "timed_out") {
    return `${who} did not reveal in time, which counts as resigning. ${clockWaited(wait)}.`;
  }
  if (data.reason === "resigned") {
    return [
      `${who} resigns${data.secret ? ", and proves it with their secret" : ""}.`,
      held && `What they hold, ${cards(held)}, is set aside.`,
      laid && "What they laid stays on the table.",
    ];
  }
  const need =
    needed > 1 ? `${cards(needed)} (${needed - 1} face down and 1 to flip)` : "a card to flip";
  return (
    `A war takes ${need}, and ${who} holds ${cards(held)}, ${cards(needed - held)} short. ` +
    `A player who cannot finish a war loses, so ${who} is out.` +
    `${held ? " What they hold goes face down on the table." : ""}`
  );
}

function ended({ data, name, rules, why }) {
  if (data.reason === "expired") return `${clockWaited(why.wait)}, so the game expires.`;
  const [winner, drawn] = [name(data.winner), listed(data.drawn.map(name))];
  const limit = `The limit of ${count(rules.max_rounds, "round")} is reached`;
  return {
    last_player: `${winner} is the last player left, and wins the game after ${count(data.rounds, "round")}.`,
    round_limit: drawn
      ? `${limit}. ${drawn} hold the most cards, and draw.`
      : `${limit}. ${winner} holds the most cards, and wins the game.`,
    all_out: `Nobody has cards left. The game is a draw between ${drawn}, who held the most in the last war.`,
    abandoned: "The cards had not been dealt, so the game ends with no winner.",
    cancelled: "The host cancels the game while a seat is still open.",
  }[data.reason];
}
