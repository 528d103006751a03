// Every card that the players held at a moment, which only an ended game tells.

import { fill, h } from "../lib/dom.js";
import { titleOf } from "../game/names.js";
import { smallCard } from "../table/card.js";

export function handsPanel(timeline) {
  const content = h("div.stack.hands");

  function update({ seats, aside }) {
    const holders = seats.filter(
      (seat) => seat.hand.length || seat.discard.length || seat.laid.length,
    );
    if (!timeline.event(1).hidden)
      fill(content, h("p.hint", "Nobody may look at a hand until the game has ended."));
    else if (!holders.length) fill(content, h("p.hint", "Nobody holds any cards."));
    else fill(content, holders.map(holding), row("Set aside", aside));
  }
  return { element: h("section.panel", h("h2", "The hands"), content), update };
}

function holding(seat) {
  const { number, hand, discard, laid } = seat;
  return h(
    `div.holding.colour-${number}`,
    h("h3", titleOf(seat)),
    row("Hand, top card first", hand),
    row("Discard pile", discard),
    row("On the table", laid),
  );
}

function row(label, cards) {
  return (
    cards.length > 0 && h("div", h("p.hint", label), h("div.small-cards", cards.map(smallCard)))
  );
}
