import { field, select } from "../lib/controls.js";
import { load, save } from "../lib/storage.js";

const TEMPOS = [
  [1, "Normal"],
  [0.35, "Fast"],
  [0, "Instant"],
];

export function speedField(pacer) {
  function change({ target }) {
    pacer.tempo = Number(target.value);
    save("tempo", pacer.tempo);
  }
  pacer.tempo = load("tempo") ?? 1;
  return field("Speed", select({ onchange: change }, TEMPOS, pacer.tempo));
}
