// The replay's box and buttons for going to a round.

import { count } from "../game/words.js";
import { h } from "../lib/dom.js";

/** Reads "37", "round 37" or "1,037", also in full-width digits. Anything else is NaN. */
function roundIn(text) {
  const digits = text.normalize("NFKC").match(/^\s*(?:round|#)?\s*(\d+(?:[ ,.']\d{3})*)\.?\s*$/i);
  return digits ? Number(digits[1].replace(/\D/g, "")) : Number.NaN;
}

/** `seek` takes a version, and the round that it was chosen for. */
export function roundPicker(timeline, seek) {
  const box = h("input", {
    inputmode: "numeric",
    enterkeyhint: "go",
    autocomplete: "off",
    "aria-label": "Go to round",
    onfocus: () => box.select(),
    oninput: () => {
      edited = true;
    },
  });
  const total = h("span");
  const problem = h("p.warning", { role: "status" });
  const stepButton = (label, sign, by) =>
    h(
      "button",
      { type: "button", "aria-label": label, title: label, onclick: () => step(by) },
      sign,
    );
  let current;
  let edited = false;

  function goTo(round) {
    const last = timeline.lastRound;
    const nearest = Math.min(round, last);
    edited = false;
    seek(timeline.momentOf(nearest), nearest);
    const soFar = timeline.latest.result ? "" : " so far";
    problem.textContent = round > last ? `This game has only ${count(last, "round")}${soFar}.` : "";
  }

  function step(by) {
    goTo(Math.min(Math.max(current + by, 0), timeline.lastRound));
  }

  function submit(event) {
    event.preventDefault();
    const round = roundIn(box.value);
    if (Number.isNaN(round)) {
      problem.textContent = `Type the number of a round, up to ${timeline.lastRound}.`;
      return;
    }
    goTo(round);
    // A phone's keyboard would cover the cards.
    if (matchMedia("(pointer: coarse)").matches) box.blur();
  }

  function update(version) {
    const round = timeline.roundOf(version);
    // Playback must not write over what is being typed.
    if (round !== current && document.activeElement !== box) edited = false;
    if (round !== current) problem.textContent = "";
    current = round;
    if (!edited && box.value !== String(round)) {
      box.value = round;
      if (document.activeElement === box) box.select();
    }
    form.hidden = !timeline.lastRound;
    total.textContent = `of ${timeline.lastRound.toLocaleString("en")}`;
  }

  const form = h(
    "form.rounds",
    { onsubmit: submit },
    stepButton("Previous round", "−", -1),
    h("label.field", h("span", "Round"), box, total),
    h("button", "Go"),
    stepButton("Next round", "+", 1),
  );
  return { element: [form, problem], goTo, step, update };
}
