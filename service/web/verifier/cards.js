// The deck, and the shuffles that follow from a game's seed and its players' shares.

import { sha256Bytes } from "../lib/sha256.js";
import { canonical } from "./json.js";

const RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const BLOCK = 64;
const encoder = new TextEncoder();

export const DECK = RANKS.flatMap((rank) => [..."CDHS"].map((suit) => rank + suit));

export const rankOf = (card) => card.slice(0, -1);

export const strength = (card, ace) =>
  ace === "low" && rankOf(card) === "A" ? -1 : RANKS.indexOf(rankOf(card));

/** Returns the game's shuffle: `(label, cards)` gives the cards in their new order. */
export function shuffler(game, seed, shares) {
  const key = sha256Bytes(encoder.encode(canonical([game, seed, ...shares])));
  const [inner, outer] = [0x36, 0x5c].map((pad) =>
    Uint8Array.from({ length: BLOCK }, (_, index) => (key[index] ?? 0) ^ pad),
  );
  const hmac = (text) => hashAfter(outer, hashAfter(inner, encoder.encode(text)));
  return (label, cards) =>
    cards
      .map((card) => ({ card, position: hmac(`${label}:${card}`) }))
      .sort((one, other) => compare(one.position, other.position))
      .map(({ card }) => card);
}

function hashAfter(block, bytes) {
  const message = new Uint8Array(BLOCK + bytes.length);
  message.set(block);
  message.set(bytes, BLOCK);
  return sha256Bytes(message);
}

function compare(one, other) {
  const at = one.findIndex((byte, index) => byte !== other[index]);
  return at < 0 ? 0 : one[at] - other[at];
}
