// The controls while a game is played.

import { checkbox, confirmed, oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { Flipper, turnOf } from "../game/flipping.js";
import { kept } from "../game/kept.js";
import { resignation } from "../game/resigning.js";
import { goalOf } from "../game/telling.js";
import { seatNames } from "../game/words.js";
import { resignElsewhere } from "./hand-over.js";
import { speedField } from "./speed.js";
import { turnClock } from "./turn-clock.js";

const sideways = matchMedia("(orientation: landscape)");

export function playPanel(game, pacer, log) {
  const { timeline, seat } = game;
  // aria-disabled, because a disabled button would lose the focus after every flip.
  const button = h(
    "button.primary.flip",
    { onclick: () => stopOnRefusal(flipper.tap()), "data-focus": true },
    "Flip",
  );
  const keepFlipping = checkbox("Keep flipping", {
    role: "switch",
    onchange: () => update(pacer.table),
  });
  const clock = turnClock(game);
  const prompt = h("p.prompt");
  const resign = game.canResign
    ? h("button.quiet", { onclick: oneAtATime(giveUp) }, "Resign")
    : resignElsewhere("resign");
  const finish = h("button.quiet", { onclick: oneAtATime(playOut) }, "Play to the end");
  const flipper = new Flipper(game, () => update(pacer.table));
  let prompted;

  async function stopOnRefusal(flip) {
    try {
      await flip;
    } catch (error) {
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
    // A host who is out leaves the game to those who still play it.
    finish.hidden = !game.isHost || Boolean(timeline.latest.seats[seat]?.out);
    log.terse = keepFlipping.control.checked || !playing;
    button.setAttribute("aria-disabled", String(!flipper.ready));
    // A tap need not wait for the cards to come to rest. The prompt and "Keep flipping" do.
    const isDue = flipper.ready && turnOf(table) === turnOf(timeline.latest);
    fill(prompt, isDue ? "Your turn." : waiting(table, seat));
    if (!isDue) return;
    if (keepFlipping.control.checked) stopOnRefusal(flipper.flipInAnyTurn());
    else if (prompted !== turnOf(table)) log.say("Your turn");
    prompted = turnOf(table);
  }

  /** The page's headings, a warning or large text may have pushed the cards or Flip out of view. */
  function bringIntoView() {
    const leastNeededFirst = [clock, pacer.view.element, button];
    for (const part of leastNeededFirst) part?.scrollIntoView({ block: "nearest" });
  }

  const element = h(
    "div.panel.controls",
    h("div.turn", button, keepFlipping),
    clock,
    prompt,
    h("p.hint.goal", goalOf(timeline.latest)),
    game.match?.deadlineNote(),
    h("div.options", speedField(pacer), finish, resign),
  );
  requestAnimationFrame(bringIntoView);
  sideways.addEventListener("change", () => element.isConnected && bringIntoView(), {
    signal: game.signal,
  });
  return { element, update };
}

function waiting(table, seat) {
  if (seat === null) return "You are watching.";
  if (table.seats[seat].out) return "You are out, and watching.";
  const others = table.toFlip.filter((n) => n !== seat && table.seats[n].joined.kind !== "bot");
  return others.length ? ["Waiting for ", seatNames(table, others), "."] : "";
}
