// Where every card lies, and the moves that change it. Each move writes the event that records it.
// With no seed, a card whose place cannot be known is null.

import { DECK, shuffler } from "./cards.js";

const unknown = (count) => Array(count).fill(null);

export const held = (seat) => seat.hand.length + seat.discard.length;

export class Table {
  /** Events to be found in the record: `{ type, data, hidden, round, why }`. */
  written = [];
  round = 0;
  roundsFlipped = 0;
  depth = 0;
  contenders = [];
  toFlip = [];
  aside = [];
  dealt = null;
  result = null;
  #shuffle = null;

  /** `setup` is the data of `game_created`. */
  constructor(game, setup, seed, time) {
    Object.assign(this, { game, setup, seed, rules: setup.rules });
    // The time of the action in hand, of the last one by a person, and of the turn's start.
    this.now = this.activeAt = this.turnAt = this.createdAt = time;
    this.seats = Array.from({ length: setup.seat_count }, (_, number) => ({
      number,
      joined: null,
      share: null,
      hand: [],
      discard: [],
      laid: [],
      reshuffles: 0,
      outIn: null,
    }));
  }

  get seatsIn() {
    return this.seats.filter((seat) => seat.outIn === null);
  }

  get laid() {
    return this.seats.flatMap((seat) => seat.laid);
  }

  /** `why` holds what the account of a round needs beyond the event itself. */
  write(type, data, { hidden, why } = {}) {
    this.written.push({ type, data, hidden, round: this.round, why });
  }

  deal() {
    const shares = this.seats.map((seat) => seat.share ?? "");
    this.#shuffle = this.seed && shuffler(this.game, this.seed, shares);
    let hands = this.setup.hands;
    if (!hands) {
      const deck = this.#shuffled("deal", DECK);
      const count = this.seats.length;
      this.aside = deck.splice(DECK.length - (DECK.length % count));
      hands = this.seats.map(({ number }) => deck.filter((_, index) => index % count === number));
    }
    this.dealt = hands;
    for (const seat of this.seats) seat.hand = [...hands[seat.number]];
    const data = { counts: hands.map((hand) => hand.length), aside_count: this.aside.length };
    this.write("cards_dealt", data, { hidden: { hands, aside: [...this.aside] } });
  }

  takeUpDiscard(seat) {
    const label = `reshuffle:${seat.number}:${++seat.reshuffles}`;
    const cards = this.rules.reshuffle ? this.#shuffled(label, seat.discard) : seat.discard;
    [seat.hand, seat.discard] = [[...cards], []];
    this.#writeFor(seat, "pile_reshuffled", { count: cards.length }, { hidden: { cards } });
  }

  /** `seen` stands in for a top card that is unknown. */
  flip(seat, by, seen, why) {
    if (!seat.hand.length) this.takeUpDiscard(seat);
    const card = seat.hand.shift() ?? seen;
    seat.laid.push(card);
    this.toFlip = this.toFlip.filter((other) => other !== seat);
    this.roundsFlipped = this.round;
    this.#writeFor(seat, "card_flipped", { card, by }, { why });
  }

  layFaceDown(seat, count) {
    for (let left = count; left > 0; ) {
      if (!seat.hand.length) this.takeUpDiscard(seat);
      const cards = seat.hand.splice(0, left);
      seat.laid.push(...cards);
      left -= cards.length;
      this.#writeFor(seat, "cards_placed", { count: cards.length }, { hidden: { cards } });
    }
  }

  collect(winner, why) {
    const cards = this.laid;
    winner.discard.push(...cards);
    for (const seat of this.seats) seat.laid = [];
    const facts = { ...why, holds: held(winner), war: this.depth > 0 };
    this.#writeFor(winner, "pile_collected", { count: cards.length }, { why: facts });
  }

  eliminate(seat, reason, { secret = null, ...why } = {}) {
    const data = this.setup.format > 1 ? { reason, secret } : { reason };
    this.#writeFor(seat, "player_eliminated", data, { why: { ...why, held: held(seat) } });
    (reason === "short_war" ? seat.laid : this.aside).push(...seat.hand, ...seat.discard);
    Object.assign(seat, { hand: [], discard: [], outIn: this.round });
    this.contenders = this.contenders.filter((other) => other !== seat);
    this.toFlip = this.toFlip.filter((other) => other !== seat);
  }

  /** `first` is the winner alone, or those who drew, or nobody. */
  end(reason, first = [], why = {}) {
    const numbers = first.map((seat) => seat.number);
    this.result = {
      reason,
      winner: numbers.length === 1 ? numbers[0] : null,
      drawn: numbers.length > 1 ? numbers : [],
      rounds: this.roundsFlipped,
    };
    const places = this.round ? this.#places(first) : null;
    this.write(
      "game_ended",
      { ...this.result, seed: this.seed, hands: this.dealt, places },
      { why },
    );
  }

  /** The cards that an onlooker, who has no seed, could believe to be the seat's next. */
  possibleCards(seat) {
    const source = seat.hand.length ? seat.hand : seat.discard;
    if (!source.includes(null)) return source;
    const piles = [this.aside, ...this.seats.flatMap((s) => [s.hand, s.discard, s.laid])];
    const elsewhere = new Set(piles.filter((pile) => pile !== source).flat());
    return (this.setup.hands?.flat() ?? DECK).filter((card) => !elsewhere.has(card));
  }

  #places(first) {
    const scores = this.seats.map((seat) => {
      if (first.includes(seat)) return Number.POSITIVE_INFINITY;
      if (seat.outIn !== null) return seat.outIn;
      return this.round + 1 + held(seat) + seat.laid.length;
    });
    return scores.map((score) => 1 + scores.filter((other) => other > score).length);
  }

  #shuffled(label, cards) {
    return this.#shuffle ? this.#shuffle(label, cards) : unknown(cards.length);
  }

  #writeFor(seat, type, data, extras) {
    this.write(type, { round: this.round, seat: seat.number, ...data }, extras);
  }
}
