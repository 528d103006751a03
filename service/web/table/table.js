// The felt, with the seats along its two long sides.

import { fill, h } from "../lib/dom.js";
import { waitingFor } from "../game/fold.js";
import { tell, tellLastRound, tellWar, tellWithVerdict } from "../game/telling.js";
import { count } from "../game/words.js";
import { flyFrom, flyTo, slam } from "./motion.js";
import { SeatView } from "./seat.js";

const NEAR_SIDE = { 6: 3, 7: 3, 8: 4 };
const WARS = ["War!", "Double war!", "Triple war!"];

export class TableView {
  #far = h("div.side.far");
  #near = h("div.side.near");
  #headline = h("p.headline");
  #caption = h("p.caption");
  #own;

  /** A replay tells every event as it is, and turns over the face-down cards that it knows. */
  constructor(timeline, { isReplay = false } = {}) {
    Object.assign(this, { timeline, isReplay });
    this.seats = timeline.latest.seats.map(({ number }) => new SeatView(number));
    const centre = h("div.centre", this.#headline, this.#caption);
    this.element = h(
      "section.table",
      { "aria-label": "Card table" },
      h("div.felt", this.#far, centre, this.#near),
    );
  }

  /** The viewer's seat, or null. */
  get own() {
    return this.#own;
  }

  /** Puts this seat nearest, with the others clockwise from it. Returns whether that is a change. */
  seatViewer(own) {
    if (own === this.#own) return false;
    this.#own = own;
    const total = this.seats.length;
    const near = NEAR_SIDE[total] ?? 1;
    const first = (own ?? 0) - Math.floor(near / 2) + total;
    const ring = this.seats.map((_, index) => this.seats[(first + index) % total].element);
    fill(this.#near, ring.slice(0, near).reverse()).dataset.seats = near;
    fill(this.#far, ring.slice(near)).dataset.seats = total - near;
    this.element.dataset.across = Math.max(near, total - near);
    return true;
  }

  /** The table after `event`, whose cards take `duration` milliseconds to arrive. */
  show(table, event, duration = 0) {
    const { result } = table;
    const next = this.timeline.event(event.version + 1);
    const collector = !duration && next?.type === "pile_collected" ? next.data.seat : null;
    const winners = result ? [result.winner, ...result.drawn] : [collector];
    const dealt = table.round > 0 || Boolean(result?.hands);
    for (const seat of table.seats) {
      const view = this.seats[seat.number];
      if (event.type === "pile_collected") view.clear();
      const added = view.show(seat, {
        dealt,
        own: seat.number === this.#own,
        reserved: table.setup.reserved?.[seat.number],
        turnOver: this.isReplay,
        awaited: waitingFor(table).includes(seat.number),
        onlooker: table.warDepth > 0 && !table.fighters.includes(seat.number),
        winning: winners.includes(seat.number),
      });
      if (duration)
        added.forEach((card, index) => flyFrom(view.hand, card, duration, (index * duration) / 4));
    }
    this.element.classList.toggle("at-war", table.warDepth > 0);
    this.element.dataset.version = table.version;
    fill(this.#headline, headline(table, event));
    const unread =
      !this.isReplay &&
      (tellWar(this.timeline, table, this.#own) ?? tellLastRound(this.timeline, event.version));
    fill(this.#caption, unread || tellWithVerdict(this.timeline, event.version));
    if (duration) this.#dramatise(event, duration);
  }

  /** Marks the seat that is about to collect. */
  crown(event) {
    this.seats[event.data.seat].element.classList.add("winning");
    fill(this.#caption, tell(this.timeline, event.version));
  }

  sweepTo(winner, duration) {
    const pile = this.seats[winner].discard;
    for (const card of this.seats.flatMap((seat) => seat.cards)) flyTo(pile, card, duration);
  }

  #dramatise({ type, data }, duration) {
    if (type === "war_declared" || type === "game_ended") slam(this.#headline, duration);
    if (type === "pile_reshuffled")
      flyFrom(this.seats[data.seat].discard, this.seats[data.seat].hand, duration);
    if (type === "cards_dealt")
      for (const { hand } of this.seats) flyFrom(this.#headline, hand, duration);
  }
}

function headline({ result, round: awaited, warDepth }, event) {
  // The table has opened the next round by the time that this one's cards are collected.
  const round = result ? awaited : (event.data.round ?? awaited);
  if (result) return round ? `Over in ${count(round, "round")}` : "Over";
  if (warDepth) return WARS[warDepth - 1] ?? `War × ${warDepth}!`;
  return round ? `Round ${round.toLocaleString("en")}` : "Before the deal";
}
