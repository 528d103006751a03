// A game's events, and the table after any one of them.

import { apply, begin, held } from "./fold.js";

// With a copy of the table this often, any moment of a long game is a short fold away.
const COPY_EVERY = 200;
const CHANGES_HOLDINGS = new Set(["cards_dealt", "pile_collected", "game_ended"]);

export class Timeline {
  events = [];
  latest = null;
  /** `{ version, counts }`: the cards that each seat held, between rounds. */
  holdings = [];
  /** The versions at which a round's first war was declared. */
  wars = [];
  #copies = [];
  #roundStarts = [];

  get length() {
    return this.events.length;
  }

  event(version) {
    return this.events[version - 1];
  }

  add(event) {
    if (this.latest) apply(this.latest, event);
    else this.latest = begin(event);
    if (this.length % COPY_EVERY === 0) this.#copies.push(structuredClone(this.latest));
    this.events.push(event);
    this.#roundStarts[this.roundOf(event.version)] ??= event.version;

    if (event.type === "war_declared" && event.data.depth === 1) this.wars.push(event.version);
    if (CHANGES_HOLDINGS.has(event.type)) {
      this.holdings.push({ version: event.version, counts: this.latest.seats.map(held) });
    }
  }

  /** Takes over another reading of the same game, such as one with the hidden cards. */
  replaceWith(other) {
    Object.assign(this, other);
    this.#copies = other.#copies;
    this.#roundStarts = other.#roundStarts;
  }

  tableAt(version) {
    const table = structuredClone(this.#copies[Math.floor((version - 1) / COPY_EVERY)]);
    while (table.version < version) apply(table, this.event(table.version + 1));
    return table;
  }

  /** The round whose account tells of this event. All up to the deal is round 0. */
  roundOf(version) {
    const { type, data } = this.event(version);
    return type === "game_ended" ? this.roundOf(version - 1) : (data.round ?? 0);
  }

  /** The newest round that has an event. */
  get lastRound() {
    return this.roundOf(this.length);
  }

  eventsOf(round) {
    const [start, next = this.length + 1] = this.#roundStarts.slice(round, round + 2);
    return this.events.slice(start - 1, next - 1);
  }

  /** The version that shows a round best: all its cards are laid, and none is collected yet. */
  momentOf(round) {
    const events = this.eventsOf(round);
    const collected = events.find(({ type }) => type === "pile_collected");
    return collected ? collected.version - 1 : events.at(-1).version;
  }
}
