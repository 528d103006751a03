// What must be said of a game wherever it is shown: that its cards were chosen, or that it is void.

import { h } from "../lib/dom.js";

export const PRESET = "The creator chose the cards";

export function presetWarning(preset) {
  return (
    Boolean(preset) &&
    h("p.warning", h("b", `${PRESET}.`), " This is no shuffled deal, so it may favour one player.")
  );
}

export function voidWarning(voided) {
  return (
    Boolean(voided) &&
    h("p.warning", h("b", "This game is void."), " It counts in no standings or statistics.")
  );
}

/** The same, for a row of a list. */
export function badges({ preset, voided }) {
  const texts = [preset && PRESET, voided && "Void"].filter(Boolean);
  return texts.map((text) => [h("b.badge", text), " "]);
}
