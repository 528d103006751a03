// The controls while a game is played.

import { checkbox, confirmed, oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { kept } from "../game/kept.js";
import { resignation } from "../game/resigning.js";
import { seatNames } from "../game/words.js";
import { speedField } from "./speed.js";

// A seat flips at most once in each round and depth of war, so these name a flip.
const turnOf = (table) => `flip-${table.round}-${table.warDepth}`;

export function playPanel(game, pacer, log) {
  const { timeline, seat } = game;
  // aria-disabled, because a disabled button would lose the focus after every flip.
  const button = h("button.primary.flip", { onclick: flip, "data-focus": true }, "Flip");
  const keepFlipping = checkbox("Keep flipping", {
    role: "switch",
    onchange: () => update(pacer.table),
  });
  const prompt = h("p.prompt");
  const resign = h("button.quiet", { onclick: oneAtATime(giveUp) }, "Resign");
  const finish = h(
    "button.quiet",
    { onclick: oneAtATime(playOut), hidden: !game.isHost },
    "Play to the end",
  );
  let flipped;
  let prompted;

  function mayFlip() {
    const turn = turnOf(pacer.table);
    const awaited = timeline.latest.toFlip.includes(seat) && turn === turnOf(timeline.latest);
    return awaited && turn !== flipped;
  }

  async function flip() {
    if (!mayFlip()) return;
    flipped = turnOf(pacer.table);
    update(pacer.table);
    try {
      await game.act({ type: "flip" }, { key: flipped });
    } catch (error) {
      flipped = null;
      keepFlipping.control.checked = false;
      update(pacer.table);
      throw error;
    }
  }

  async function giveUp() {
    if (await confirmed("Resign? It counts as a loss.", "Yes, resign"))
      await game.act(resignation(kept(game.id)));
  }

  async function playOut() {
    if (await confirmed("Flip for everyone until the game ends?", "Play it out")) {
      await game.act({ type: "play" }, { key: randomHex(), as: "host" });
    }
  }

  function update(table) {
    const playing = seat !== null && !table.seats[seat].out;
    for (const control of [button, keepFlipping, resign]) control.hidden = !playing;
    log.terse = keepFlipping.control.checked || !playing;
    button.setAttribute("aria-disabled", String(!mayFlip()));
    fill(prompt, mayFlip() ? "Your turn." : waiting(table, seat));
    if (!mayFlip()) return;
    if (keepFlipping.control.checked) flip();
    else if (prompted !== turnOf(table)) log.say("Your turn");
    prompted = turnOf(table);
  }

  const element = h(
    "div.panel.controls",
    h("div.turn", button, keepFlipping),
    prompt,
    h("div.options", speedField(pacer), finish, resign),
  );
  return { element, update };
}

function waiting(table, seat) {
  if (seat === null) return "You are watching.";
  if (table.seats[seat].out) return "You are out, and watching.";
  const others = table.toFlip.filter((n) => n !== seat && table.seats[n].joined.kind !== "bot");
  return others.length ? ["Waiting for ", seatNames(table, others), "."] : "";
}
