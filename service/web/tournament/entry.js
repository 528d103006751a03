// Before the draw: the way into a tournament.

import { playAs, SIGNED_OUT, signedIn, ownPlayer } from "../game/identity.js";
import { oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { isClosed } from "../net/closed.js";
import { NEEDS_LINK, nameField, signInLine } from "../screens/name-fields.js";
import { MOST_PLAYERS } from "./tournament.js";

/** Only registered players take part, so whoever is not signed in is asked for a name. */
export function playerFields(id) {
  if (signedIn()) return signInLine(id);
  return [
    ownPlayer()?.refused && h("p.warning", SIGNED_OUT),
    nameField(),
    h("p.hint", "This registers the name as yours, and its games count in the standings."),
    signInLine(id),
  ];
}

export async function registerFrom(form) {
  const name = new FormData(form).get("name");
  if (name !== null) await playAs(name.trim());
}

export const enter = (tournament) => tournament.actAsPlayer({ type: "enter", entropy: randomHex() });

/** For whoever is not in: the form, or why there is none. */
export function wayIn(tournament) {
  const { id, setup, view } = tournament;
  const refusal = (...why) => [h("h2", "You cannot enter"), h("p", why), signInLine(id)];
  if (setup.invited && !setup.invited.includes(signedIn()?.id)) {
    return refusal("Only the players whom the organiser named take part. ", NEEDS_LINK);
  }
  if (view.players.length >= MOST_PLAYERS[view.kind]) return refusal("The tournament is full.");
  if (isClosed() && !signedIn()) {
    return refusal("This service is closed, so only its registered players can. ", NEEDS_LINK);
  }

  async function submit() {
    await registerFrom(form);
    // The name may be that of another player whom this browser holds, and who is in already.
    await (tournament.entrant ? tournament.sync() : enter(tournament));
  }
  const form = h(
    "form.stack",
    { onsubmit: oneAtATime(submit) },
    h("h2", "Enter this tournament"),
    playerFields(id),
    h("button.primary", { "data-key": "enter" }, "Enter"),
  );
  return form;
}

/** A player whom an app named is in without having entered, and so has added no entropy. */
export function shareInTheDraw(tournament) {
  const isOwnEntry = ({ type, data }) => type === "player_entered" && data.player === signedIn().id;
  if (!tournament.setup.invited || tournament.events.some(isOwnEntry)) return null;
  const onclick = oneAtATime(() => enter(tournament));
  return [
    h("p.hint", "Your browser can add a random number of its own to the draw."),
    h("button", { onclick, "data-key": "share" }, "Add my share to the draw"),
  ];
}
