// Before the deal: a form for whoever has no seat, and the invitation for whoever has one.

import { confirmed, oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { statusOf } from "../game/fold.js";
import { leaveGame } from "../game/leaving.js";
import { resignElsewhere } from "./hand-over.js";
import { joinForm, openSeats } from "./joining.js";
import { presetWarning } from "./marks.js";
import { go } from "./parts.js";
import { invitation } from "./sharing.js";
import { waitingNotice } from "./waiting.js";

export function lobbyPanel(game) {
  const form = joinForm(game);
  const invite = h("div.stack", invitation(`game/${game.id}`, "Play War"));
  const waiting = waitingNotice(game);
  const choices = h("div.buttons");

  function update(table) {
    const open = statusOf(table) === "open";
    form.element.hidden = !open || game.seat !== null;
    if (!form.element.hidden) form.update();
    invite.hidden = !openSeats(table).includes(null) || (game.seat === null && !game.isHost);
    waiting.update(table, form.element.hidden);
    refill(choices, botButtons(game, table), leaveButton(game, open));
  }
  const preset = presetWarning(game.timeline.latest.setup.hands);
  return { element: h("div.panel", preset, form.element, invite, waiting.element, choices), update };
}

/** A host who has no seat is not offered them, since bots would take that one too. */
function botButtons(game, table) {
  const free = openSeats(table).filter((reserved) => !reserved).length;
  if (!game.isHost || game.seat === null || table.setup.format < 2 || !free) return null;

  function button(key, label, bots) {
    async function seat() {
      for (let n = 0; n < bots; n++) {
        await game.act({ type: "join", bot: true }, { key: randomHex(), as: "host" });
      }
    }
    return h("button", { onclick: oneAtATime(seat), "data-key": key }, label);
  }
  return [button("bot", "Add a bot", 1), free > 1 && button("bots", `Add ${free} bots`, free)];
}

function leaveButton(game, open) {
  const cancels = open && game.isHost;
  if (!cancels && game.seat === null) return null;
  if (!cancels && !game.canResign) return resignElsewhere("leave");
  const [label, question, yes] = cancels
    ? ["Cancel game", "Cancel this game?", "Yes, cancel it"]
    : ["Leave the table", "Leave this table? It does not count as a loss.", "Yes, leave"];

  async function leave() {
    const effect = " The table closes, and anyone else at it is offered a new one.";
    if (!(await confirmed(question + effect, yes))) return;
    await leaveGame(game.id);
    go("");
  }
  return h("button.quiet", { onclick: oneAtATime(leave), "data-key": "leave" }, label);
}
