// One player's place: name, hand, discard pile and the cards laid in front of them.

import { fill, h, setVariables } from "../lib/dom.js";
import { held } from "../game/fold.js";
import { nameOf } from "../game/words.js";
import { card } from "./card.js";

export class SeatView {
  hand = pile("hand");
  discard = pile("discard");
  #name = h("span.name");
  #tally = h("span.tally");
  #laid = h("div.laid");
  #faces = [];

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
  show(seat, { dealt, own, ...marks }) {
    const name = seat.name ?? "Open seat";
    this.element.setAttribute("aria-label", own ? `${name} (you)` : name);
    for (const [mark, on] of Object.entries({ ...marks, out: seat.out, vacant: !seat.joined })) {
      this.element.classList.toggle(mark, on);
    }
    fill(this.#name, nameOf(name)).title = name;
    fill(this.#tally, tally(seat, dealt, own));
    showPile(this.hand, seat.hand.length, "in the hand");
    showPile(this.discard, seat.discard.length, "in the discard pile");
    return this.#lay(seat.faces);
  }

  /** Drops the cards on the table, wherever an animation has left them. */
  clear() {
    this.#lay([]);
  }

  #lay(faces) {
    if (this.#faces.some((face, index) => face !== faces[index])) {
      this.#faces = [];
      fill(this.#laid);
    }
    const added = faces.slice(this.#faces.length).map(card);
    this.#laid.append(...added.map((each) => h("div.slot", each)));
    this.#faces = [...faces];
    return added;
  }
}

function tally(seat, dealt, own) {
  if (seat.out) return "out";
  if (dealt) return [h("b", held(seat)), held(seat) === 1 ? " card" : " cards"];
  if (!seat.joined) return "waiting";
  return own ? "you" : "ready";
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
