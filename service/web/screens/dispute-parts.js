// A dispute's claim and rulings, and the box to write either in, for a player and for support.

import { effectOf, isOpen, outcomeOf } from "../game/disputes.js";
import { field } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";

const LONGEST_TEXT = 2000;
const UNSENDABLE = /(?![\t\n\r])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/u;

export const OUTCOMES = { stands: "The result stands", void: "The game is void" };

const EFFECTS = { ...OUTCOMES, overruled: "Another ruling keeps the game void" };

export const outcomeText = (dispute, voided) => EFFECTS[effectOf(outcomeOf(dispute), voided)];

export const headingOf = (dispute) => (isOpen(dispute) ? "Waiting for a ruling" : "Ruled");

export function subjectOf({ round }) {
  if (round === null) return "The whole game";
  return round ? `Round ${round.toLocaleString("en")}` : "Up to the deal";
}

/** What somebody wrote, with its line breaks. Null is a text that was erased. */
export function written(text) {
  return text === null
    ? h("p.hint", "This text was erased.")
    : h("blockquote.written", { dir: "auto" }, text);
}

/** What support has told everyone who has the game's id. */
export function noticeList(notices) {
  return notices.map(({ notice, time }) =>
    h("div.stack.notice", h("small", `Support's notice to everyone · ${dateText(time)}`), written(notice)),
  );
}

/** Newest first. `by` tells who gave a ruling. */
export function rulingList(rulings, by, voided) {
  const item = ({ outcome, reason, notice, time, actor }, index) =>
    h(
      "li.stack",
      index > 0
        ? h("p", h("b", OUTCOMES[outcome]), " ", h("span.badge", "Replaced"))
        : h("p", h("b", EFFECTS[effectOf(outcome, voided)])),
      written(reason),
      notice && [h("small", "Notice to everyone"), written(notice)],
      h("small", `${by(actor)} · ${dateText(time)}`),
    );
  return rulings.length > 0 && h("ul.rulings", [...rulings].reverse().map(item));
}

/** Returns the labelled element, its box and `clear`. A form will not send a `required` one blank. */
export function textField(label, text, { required = true, rows = 5 } = {}) {
  const box = h("textarea", { required, rows, dir: "auto" });
  const room = h("small.room");
  function update() {
    // `maxlength` would count UTF-16 units, and cut an emoji in half.
    const { length } = [...box.value.trim()];
    box.setCustomValidity(length ? faultIn(box.value, length) : required ? "Write a few words." : "");
    room.textContent = `${length.toLocaleString("en")} of ${LONGEST_TEXT.toLocaleString("en")} characters`;
  }
  box.value = text;
  box.addEventListener("input", update);
  update();
  function clear() {
    box.value = "";
    update();
  }
  return { element: h("div", field(label, box), room), box, clear };
}

function faultIn(text, length) {
  if (length > LONGEST_TEXT) return "This is too long. Shorten it.";
  const at = text.search(UNSENDABLE);
  if (at < 0) return "";
  const before = [...text.slice(0, at)].slice(-20).join("");
  const where = before.trim() ? `after “${before}”` : "at the start";
  return `A broken or invisible character stands ${where}. Delete it.`;
}

/** Returns the labelled element and `read`, which gives undefined for no round. */
export function roundField(round) {
  const box = h("input", { type: "number", min: 1, value: round });
  return {
    element: field("The round, if it is about one", box),
    read: () => box.valueAsNumber || undefined,
  };
}
