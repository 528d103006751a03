// The top of a tournament's screen: where the viewer stands, and what they can do next.

import { signedIn } from "../game/identity.js";
import { kept } from "../game/kept.js";
import { isBeforeDeal } from "../game/summary.js";
import { ordinal } from "../game/words.js";
import { confirmed, oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { signInLine } from "../screens/name-fields.js";
import { mustStay } from "./calling.js";
import { shareInTheDraw, wayIn } from "./entry.js";
import { canWithdraw } from "./organiser.js";
import { isOver } from "./tournament.js";
import { deadlineText, playerNames, roundName } from "./words.js";

const WILL_CALL = "While this site is open, it tells you when your next match opens.";

export function ownPart(tournament) {
  const { id, entrant, view } = tournament;
  if (view.status === "cancelled") {
    return [h("h2", "Cancelled"), h("p", "The organiser cancelled this tournament. It has no places.")];
  }
  if (entrant) return [standing(tournament, entrant), withdrawButton(tournament), codeReminder(id)];
  if (view.status === "open") return wayIn(tournament);
  return !isOver(view) && [h("p", "The draw has been made, so you are watching."), signInLine(id)];
}

function standing(tournament, { id, withdrawn }) {
  const { view, ownOpenMatches } = tournament;
  if (view.status === "open") {
    const wait = h("p", "The organiser starts the tournament. ", WILL_CALL);
    return [h("h2", "You are in"), wait, shareInTheDraw(tournament), signInLine(view.id)];
  }
  if (view.status === "ended") {
    const { place } = view.places.find(({ player }) => player === id);
    const isShared = view.places.filter((each) => each.place === place).length > 1;
    if (isShared) return h("h2", `You share ${ordinal(place)} place`);
    return h("h2", place === 1 ? "You win the tournament" : `You came ${ordinal(place)}`);
  }
  if (ownOpenMatches.length) return ownOpenMatches.map((match) => openMatch(tournament, match, id));
  if (withdrawn) return h("h2", "You are withdrawn");
  const [next] = tournament.ahead(id);
  if (!next) {
    const isOut = view.kind === "knockout" && view.matches.at(-1).winner !== id;
    return h("h2", isOut ? "You are out" : "You have played all your matches");
  }
  const wait = h("p", "It opens once the matches before it are decided. ", WILL_CALL);
  return [h("h2", `Next for you: ${roundName(view, next.round)}`), wait];
}

function openMatch(tournament, { round, players, game, deadline }, own) {
  const opponent = playerNames(tournament, players.filter((id) => id !== own));
  return [
    h("h2", "Your match is open"),
    h("p", `${roundName(tournament.view, round)}, against `, opponent, "."),
    advice(game, deadlineText(deadline)),
    h("a.button.primary", { href: `#/game/${game}`, "data-key": game }, "Go to your match"),
  ];
}

function advice(game, deadline) {
  const own = kept(game);
  if (!own?.token) return h("p", "Whoever has not come by ", deadline, " forfeits.");
  if (mustStay(game)) return h("p.warning", "Keep this site open until the deal, or you may forfeit.");
  const state = isBeforeDeal(own.summary) ? "You have checked in." : "The cards are dealt.";
  return h("p", `${state} The deadline is `, deadline, ".");
}

function withdrawButton(tournament) {
  async function withdraw() {
    const effect =
      tournament.view.status === "open"
        ? "You can enter again until it starts."
        : "You forfeit every match that has not been dealt, and cannot come back.";
    if (await confirmed(`Withdraw from this tournament? ${effect}`, "Yes, withdraw")) {
      await tournament.actAsPlayer({ type: "withdraw" });
    }
  }
  const attributes = { onclick: oneAtATime(withdraw), "data-key": "withdraw" };
  return canWithdraw(tournament, tournament.entrant) && h("button.quiet", attributes, "Withdraw me");
}

/** Somebody who came by a link may never see the home screen, which has the same reminder. */
function codeReminder(id) {
  const link = h("a", { href: `#/account/${id}`, "data-key": "code" }, "Save your recovery code");
  return !signedIn().saved && h("p.hint", "Your name is kept only in this browser. ", link);
}
