// In the lobby: who is waited for, and for how long.

import { statusOf, waitingFor } from "../game/fold.js";
import { kept } from "../game/kept.js";
import { labelPlayers, titleOf } from "../game/names.js";
import { count, listOfNames, seatNames } from "../game/words.js";
import { h, refill } from "../lib/dom.js";
import { timeLeft } from "../lib/time.js";
import { get } from "../net/api.js";
import { serviceNow } from "../net/clock.js";
import { openSeats } from "./joining.js";

const REVEAL_SECONDS = 600;
const TICK = 500;
export const TAKEN_ELSEWHERE =
  "Your share of the shuffle is on the device where you took this seat. Open this site there.";

export function waitingNotice(game) {
  const status = h("p", { role: "status", tabindex: -1 });
  const clock = h("p.deadline", { role: "timer" });
  const advice = h("div");
  const players = [];
  let table = game.timeline.latest;

  function draw() {
    const late = statusOf(table) === "ready" ? waitingFor(table) : [];
    refill(status, statusOf(table) === "open" ? missing(table, players) : shuffling(table, late));
    const left = revealSeconds(table.setup) - (serviceNow() - table.turnAt) / 1000;
    clock.hidden = !late.length;
    refill(clock, left > 0 ? `The table closes in ${timeLeft(Math.ceil(left))}.` : "Time is up.");
    refill(advice, adviceFor(game, table));
    advice.hidden = !advice.firstChild;
  }

  function tick() {
    if (game.signal.aborted || !["open", "ready"].includes(statusOf(game.timeline.latest))) return;
    draw();
    setTimeout(tick, TICK);
  }

  function update(shown, takesFocus) {
    table = shown;
    status.toggleAttribute("data-focus", takesFocus);
    draw();
  }

  for (const id of openSeats(table).filter(Boolean)) {
    get(`/players/${id}`, { signal: game.signal }).then((player) => players.push(player));
  }
  tick();
  return { element: h("div.stack.waiting", status, clock, advice), update };
}

/** The same rule as the service's clock has. */
export function revealSeconds({ format, turn_seconds }) {
  return format < 2 ? turn_seconds || REVEAL_SECONDS : Math.max(turn_seconds ?? 0, REVEAL_SECONDS);
}

function missing(table, players) {
  const labels = labelPlayers(players);
  const open = openSeats(table);
  const reserved = open.filter(Boolean).map((id) => labels.get(id));
  const whose = reserved.every(Boolean) && [" for ", listOfNames(reserved, titleOf)];
  const seats = reserved.length > 1 ? `${reserved.length} seats are` : "A seat is";
  return [
    `Waiting for ${count(open.length, "more player")}.`,
    reserved.length > 0 && [` ${seats} reserved`, whose, "."],
  ];
}

function shuffling(table, late) {
  if (!late.length) return "Dealing…";
  return ["Shuffling. Waiting for ", seatNames(table, late), " to come back to this site."];
}

function adviceFor({ id, seat }, table) {
  if (seat === null || table.seats[seat].entropy || !table.seats[seat].joined?.commitment) {
    return null;
  }
  if (!kept(id).entropy) return h("p.warning", TAKEN_ELSEWHERE);
  const wait = timeLeft(revealSeconds(table.setup));
  return (
    statusOf(table) === "open" &&
    h(
      "p.hint",
      `You can go to any screen of this site meanwhile. If you go to another app, come back within ${wait} of the last seat being taken.`,
    )
  );
}
