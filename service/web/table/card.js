// Playing cards, drawn as SVG on a 100 by 140 grid. Suits are paths, since fonts turn them into emoji.

import { h, svg } from "../lib/dom.js";
import { cardName } from "../game/words.js";

// Each is 20 across, around the origin.
const SUITS = {
  S: "M0-10C-3-5-9.5-2-9.5 3c0 5 6 6 8.5 2C-1 7.5-2 9-3.5 10.5h7C2 9 1 7.5 1 5c2.5 4 8.5 3 8.5-2C9.5-2 3-5 0-10z",
  H: "M0 10C-3 5-10 1-10-4.2c0-6.3 8.3-7.3 10-1 1.7-6.3 10-5.3 10 1C10 1 3 5 0 10z",
  D: "M0-10.5Q3.5-4.5 8 0 3.5 4.5 0 10.5-3.5 4.5-8 0-3.5-4.5 0-10.5z",
  C: "M-2.6-1.6a4.7 4.7 0 1 1 5.2 0A4.7 4.7 0 1 1 1 4q0 4 2.5 6.5h-7Q-1 8-1 4a4.7 4.7 0 1 1-1.6-5.6z",
};
const HEADWEAR = {
  K: "M34 58 31 36l10 9 9-15 9 15 10-9-3 22z",
  Q: "M35 58 30 42l9 6 3-12 8 10 8-10 3 12 9-6-5 16z",
  J: "M33 58q-3-16 15-16 6-12 21-11-3 8-10 13 10 4 8 14z",
};

const pair = (y) => [
  [35, y],
  [65, y],
];
const middle = (...heights) => heights.map((y) => [50, y]);
const CORNERS = [...pair(44), ...pair(96)];
const EIGHT = [40, 60, 80, 100].flatMap(pair);
const PIPS = {
  2: middle(44, 96),
  3: middle(44, 70, 96),
  4: CORNERS,
  5: [...CORNERS, ...middle(70)],
  6: [...CORNERS, ...pair(70)],
  7: [...CORNERS, ...pair(70), ...middle(57)],
  8: [...CORNERS, ...pair(70), ...middle(57, 83)],
  9: [...EIGHT, ...middle(70)],
  10: [...EIGHT, ...middle(50, 90)],
};

/** A card with two sides, so that it can turn over. Null lies face down. */
export function card(code) {
  if (!code) return h("div.card", h("div.back"));
  return h("div.card.up", { role: "img", "aria-label": cardName(code) }, h("div.back"), face(code));
}

/** A card that was laid face down, shown once the game has ended. */
export function turnedCard(code) {
  const element = card(code);
  element.classList.add("turned");
  element.setAttribute("aria-label", `${cardName(code)}, laid face down`);
  return element;
}

/** Rank and suit only, for a whole hand in little room. */
export function smallCard(code) {
  const suit = code.at(-1);
  return h(
    `span.small-card.suit-${suit}`,
    { role: "img", "aria-label": cardName(code) },
    code.slice(0, -1),
    svg("svg", { viewBox: "-11 -11 22 22", "aria-hidden": "true" }, pip(suit, 0, 0, 1)),
  );
}

function face(code) {
  const [rank, suit] = [code.slice(0, -1), code.at(-1)];
  const index = (transform) =>
    svg(
      "g",
      { transform },
      svg("text", { x: rank === "10" ? 17 : 15, y: 26 }, rank),
      pip(suit, 14, 36, 0.56),
    );
  return svg(
    `svg.face.suit-${suit}`,
    { viewBox: "0 0 100 140", "aria-hidden": "true" },
    picture(rank, suit),
    index(null),
    index("rotate(180 50 70)"),
  );
}

function picture(rank, suit) {
  if (rank === "A") return pip(suit, 50, 70, 2.5);
  const size = rank > 6 ? 0.82 : 1;
  if (rank in PIPS) return PIPS[rank].map(([x, y]) => pip(suit, x, y, y > 70 ? -size : size));
  return [
    svg("rect.frame", { x: 27, y: 22, width: 46, height: 96, rx: 4 }),
    svg("path.gold", { d: HEADWEAR[rank] }),
    svg("rect", { x: 34, y: 60, width: 32, height: 5, rx: 2 }),
    pip(suit, 50, 90, 1.6),
  ];
}

// A negative scale stands the pip on its head.
function pip(suit, x, y, scale) {
  return svg("path", { d: SUITS[suit], transform: `translate(${x} ${y}) scale(${scale})` });
}
