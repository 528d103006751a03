// A match before its deal. It has no host and no invitation, and leaving it is a forfeit.

import { statusOf, waitingFor } from "../game/fold.js";
import { signedIn } from "../game/identity.js";
import { kept } from "../game/kept.js";
import { resignation } from "../game/resigning.js";
import { join } from "../game/seating.js";
import { hasOwnSecret } from "../game/secrets.js";
import { confirmed, oneAtATime } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { timeLeft } from "../lib/time.js";
import { resignElsewhere } from "../screens/hand-over.js";
import { signInLine } from "../screens/name-fields.js";
import { revealSeconds, TAKEN_ELSEWHERE } from "../screens/waiting.js";
import { deadlineText, playerName, playerNames } from "./words.js";

const PLAYED_OUT = "If you are not back by the deadline, the service plays the game out for you.";
const COST =
  "It costs some protection: your share of the shuffle is given openly, so an operator who helps " +
  "your opponent could choose the deal.";

export function matchLobby(game) {
  const { match } = game;
  const element = h("div.panel");

  function draw() {
    const table = game.timeline.latest;
    // The table on the screen is a moment behind, and its next panel is about to come.
    if (!["open", "ready"].includes(statusOf(table))) return;
    if (!match.isOpen) return refill(element, h("h2", "This game is not needed"), match.wayBack());
    refill(element, game.seat === null ? arrival(game, table) : seated(game, table));
  }
  match.tournament.show(draw, game.signal);
  return { element, update: draw };
}

function arrival(game, table) {
  const { tournament, view } = game.match;
  const seat = signedIn() ? view.players.indexOf(signedIn().id) : -1;
  const deadline = h("p", "Whoever has not come by ", deadlineText(view.deadline), " forfeits.");
  if (seat < 0) {
    const title = h("h2", "The match of ", playerNames(tournament, view.players));
    return [title, deadline, signInLine(game.id), game.match.wayBack()];
  }
  const opponent = playerName(tournament, view.players[1 - seat]);
  return [h("h2", "Your match against ", opponent), deadline, choices(game, table, seat), signInLine(game.id)];
}

function choices(game, table, seat) {
  function button(selector, label, openly, question) {
    async function take() {
      if (question && !(await confirmed(question, "I will stay"))) return;
      try {
        await join(game.id, { name: signedIn().name, counted: true }, { openly });
      } finally {
        game.changed();
      }
    }
    return h(selector, { onclick: oneAtATime(take), "data-key": label }, label);
  }

  // Whoever comes second reveals at once, so a commitment costs them no second visit.
  if (table.seats[1 - seat].joined) {
    return [h("p", "Your opponent has checked in."), button("button.primary", "Play now", false)];
  }
  const checkIn = button("button.primary", "Check in and leave", true);
  const free = "You may then stay or go, and are not counted as absent. ";
  // A player who came by an app's link has no secret to commit to, and the sign-in line says so.
  if (!hasOwnSecret(signedIn())) return [checkIn, h("p.hint", free, PLAYED_OUT)];
  return [
    checkIn,
    h("p.hint", free, PLAYED_OUT, " ", COST),
    button("button", "Wait here, fully protected", false, `${dutyToStay(table)} This cannot be changed later.`),
    h("p.hint", "Nobody can choose the deal, but you forfeit if you are away when your opponent comes."),
  ];
}

function dutyToStay({ setup }) {
  return (
    `Keep this site open until your opponent comes. If it is not open within ${timeLeft(revealSeconds(setup))} ` +
    "of that, and before the deadline, you forfeit. A phone stops a page that is locked or behind another app."
  );
}

function seated(game, table) {
  const { tournament, view } = game.match;
  const opponent = playerName(tournament, view.players[1 - game.seat]);
  const own = table.seats[game.seat];
  const owesReveal = Boolean(own.joined?.commitment) && !own.entropy;
  const isFull = statusOf(table) === "ready";
  let status = ["Waiting for ", opponent, ", who forfeits at ", deadlineText(view.deadline), "."];
  if (isFull) {
    const isOpponentAway = waitingFor(table).includes(1 - game.seat);
    status = isOpponentAway ? ["Waiting for ", opponent, " to come back to this site, or to forfeit."] : "Shuffling…";
  }
  const duty = kept(game.id).entropy ? dutyToStay(table) : TAKEN_ELSEWHERE;
  return [
    h("h2", { tabindex: -1, "data-focus": true }, owesReveal ? "Stay on this site" : "You have checked in"),
    h("p", status),
    owesReveal ? h("p.warning", duty) : h("p.hint", "You can close this page. ", PLAYED_OUT),
    game.match.wayBack(),
    forfeitButton(game),
  ];
}

function forfeitButton(game) {
  async function forfeit() {
    // With the version, a deal that comes first cannot turn this into a loss in the standings.
    const action = { ...resignation(kept(game.id)), expected_version: game.timeline.length };
    if (await confirmed("Forfeit this match? Your opponent wins it.", "Yes, forfeit")) {
      await game.act(action, { key: `forfeit-${action.expected_version}` });
    }
  }
  if (!game.canResign) return resignElsewhere("forfeit");
  return h("button.quiet", { onclick: oneAtATime(forfeit), "data-key": "forfeit" }, "Forfeit this match");
}
