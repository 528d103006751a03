// How an event changes the table: the page's twin of projections/game/evolve.py.
// A card that is not known is null. Once a game has ended, its events name them all.

import { labelSeats } from "./names.js";

export function begin({ data, time }) {
  const seats = Array.from({ length: data.seat_count }, (_, number) => ({
    number,
    joined: null,
    name: null,
    entropy: null,
    hand: [],
    discard: [],
    laid: [],
    faces: [],
    out: false,
  }));
  return {
    setup: data,
    version: 1,
    seats,
    aside: [],
    round: 0,
    warDepth: 0,
    fighters: [],
    toFlip: [],
    turnAt: Date.parse(time),
    result: null,
  };
}

export function apply(table, event) {
  const { round } = table;
  STEPS[event.type](table, table.seats[event.data.seat], event);
  // The wait for reveals starts with the last join, and the turn clock with each round and war.
  if (table.round > round || ["player_joined", "war_declared"].includes(event.type)) {
    table.turnAt = Date.parse(event.time);
  }
  table.version = event.version;
}

export const held = (seat) => seat.hand.length + seat.discard.length;

export function statusOf(table) {
  if (table.result) return "ended";
  if (table.round) return "playing";
  return table.seats.every((seat) => seat.joined) ? "ready" : "open";
}

/** The seats that must reveal or flip. */
export function waitingFor(table) {
  if (statusOf(table) !== "ready") return table.toFlip;
  const unrevealed = table.seats.filter((seat) => seat.joined.commitment && !seat.entropy);
  return unrevealed.map((seat) => seat.number);
}

const STEPS = {
  player_joined(table, seat, { data, personal }) {
    seat.joined = data;
    seat.given = personal?.name;
    seat.entropy = data.entropy;
    const labels = labelSeats(table.seats.map((s) => ({ name: s.given, kind: s.joined?.kind })));
    for (const each of table.seats) Object.assign(each, labels[each.number]);
  },

  entropy_revealed(table, seat, { data }) {
    seat.entropy = data.entropy;
  },

  cards_dealt(table, _, { data, hidden }) {
    table.aside = [...(hidden?.aside ?? unknown(data.aside_count))];
    for (const seat of table.seats) {
      seat.hand = [...(hidden?.hands[seat.number] ?? unknown(data.counts[seat.number]))];
    }
    openNextRound(table);
  },

  card_flipped(table, seat, { data }) {
    seat.hand.shift();
    seat.laid.push(data.card);
    seat.faces.push(data.card);
    table.toFlip = table.toFlip.filter((number) => number !== seat.number);
  },

  war_declared(table, _, { data }) {
    table.warDepth = data.depth;
    table.fighters = data.fighters;
    table.toFlip = data.fighters;
  },

  cards_placed(table, seat, { data }) {
    layFaceDown(seat, seat.hand.splice(0, data.count));
  },

  pile_collected(table, winner) {
    for (const seat of table.seats) {
      winner.discard.push(...seat.laid);
      seat.laid = [];
      seat.faces = [];
    }
    table.warDepth = 0;
    openNextRound(table);
  },

  pile_reshuffled(table, seat, { data, hidden }) {
    seat.hand = [...(hidden?.cards ?? unknown(data.count))];
    seat.discard = [];
  },

  player_eliminated(table, seat, { data }) {
    const cards = [...seat.hand, ...seat.discard];
    if (data.reason === "short_war") layFaceDown(seat, cards);
    else table.aside.push(...cards);
    Object.assign(seat, { hand: [], discard: [], out: true });
    table.toFlip = table.toFlip.filter((number) => number !== seat.number);
    const cleared = table.seats.every(({ laid }) => !laid.length);
    if (data.reason === "no_cards" && cleared) openNextRound(table);
  },

  game_ended(table, _, { data }) {
    Object.assign(table, { result: data, round: data.rounds, warDepth: 0, toFlip: [] });
  },
};

// No event marks a round's start. It is when the last round has nothing left to settle.
function openNextRound(table) {
  const stillIn = table.seats.filter((seat) => !seat.out);
  const opens =
    stillIn.length > 1 && stillIn.every(held) && table.round < table.setup.rules.max_rounds;
  table.toFlip = opens ? stillIn.map((seat) => seat.number) : [];
  if (opens) table.round += 1;
}

function layFaceDown(seat, cards) {
  seat.laid.push(...cards);
  seat.faces.push(...unknown(cards.length));
}

const unknown = (count) => Array(count).fill(null);
