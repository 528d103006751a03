// One player's place: name, hand, discard pile and the cards laid in front of them.

import { fill, h, setVariables } from "../lib/dom.js";
import { held } from "../game/fold.js";
import { titleOf } from "../game/names.js";
import { card, turnedCard } from "./card.js";

export class SeatView {
  hand = pile("hand");
  discard = pile("discard");
  #name = h("span.name");
  #tally = h("span.tally");
  #laid = h("div.laid");
  #shown = [];

  constructor(number) {
    const plate = h("div.plate", this.#name, this.#tally);
    this.element = h(
      `div.seat.colour-${number}`,
      { role: "group", "data-seat": number },
      h("div.place", plate, this.hand, this.discard),
      this.#laid,
    );
  }

  get cards() {
    return [...this.#laid.querySelectorAll(".card")];
  }

  /** The `marks` are states to show, by class name. Returns the cards that were not there before. */
  show(seat, { dealt, own, reserved, turnOver, ...marks }) {
    const name = seat.name ?? (reserved ? "Reserved" : "Open seat");
    this.element.setAttribute("aria-label", own ? `${name} (you)` : name);
    for (const [mark, on] of Object.entries({ ...marks, out: seat.out, vacant: !seat.joined })) {
      this.element.classList.toggle(mark, on);
    }
    fill(this.#name, seat.joined ? titleOf(seat) : name).title = name;
    fill(this.#tally, tally(seat, dealt, own, marks.awaited));
    showPile(this.hand, seat.hand.length, "in the hand");
    showPile(this.discard, seat.discard.length, "in the discard pile");
    return this.#lay(turnOver ? seat.laid : seat.faces, seat.faces);
  }

  /** Drops the cards on the table, wherever an animation has left them. */
  clear() {
    this.#lay([]);
  }

  /** `asPlayed` is null for each card that the players saw face down. */
  #lay(faces, asPlayed) {
    const cards = faces.map((code, index) => [code, code && !asPlayed[index] ? turnedCard : card]);
    if (this.#shown.some(([code, draw], n) => code !== cards[n]?.[0] || draw !== cards[n][1])) {
      this.#shown = [];
      fill(this.#laid);
    }
    const added = cards.slice(this.#shown.length).map(([code, draw]) => draw(code));
    this.#laid.append(...added.map((each) => h("div.slot", each)));
    this.#shown = cards;
    return added;
  }
}

function tally(seat, dealt, own, awaited) {
  if (seat.out) return "out";
  if (dealt) return [h("b", held(seat)), held(seat) === 1 ? " card" : " cards"];
  if (!seat.joined) return "waiting";
  if (own) return "you";
  return awaited ? "waited for" : "ready";
}

function pile(kind) {
  return h(`div.pile.${kind}`, { role: "img" }, h("div.back"), h("span.size"));
}

function showPile(element, size, where) {
  element.setAttribute("aria-label", `${size} ${where}`);
  element.classList.toggle("empty", !size);
  element.lastChild.textContent = size || "";
  setVariables(element, { size });
}
