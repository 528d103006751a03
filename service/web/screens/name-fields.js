// Who takes a seat: the name box, and the choice between a guest and a registered player.

import { findHeld, heldPlayers, lastIdentity, ownPlayer, rememberIdentity, signedIn } from "../game/identity.js";
import { appearanceOf, labelPlayers, titleOf } from "../game/names.js";
import { hasOwnSecret } from "../game/secrets.js";
import { nameOf } from "../game/words.js";
import { checkbox, confirmed, field } from "../lib/controls.js";
import { h } from "../lib/dom.js";

export const LONGEST_NAME = 40;
const CONTROLS = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/u;

export const CLOSED =
  "Games and players are set up by the site that runs it. To play, open the link that it gave you. " +
  "Anyone with a game's link can still watch, replay and audit it.";

export const NEEDS_LINK = "To play, open the sign-in link that you were sent.";

const BY_LINK =
  "You came by a link, so any device that opens it can go on with your games. That costs some " +
  "protection: with another player's help the service could choose the cards, and nothing would " +
  "prove a resignation to be yours.";

/** A player's name, told apart from those of the `others`: by default, all whom this browser holds. */
export const playerTitle = (player, { others = heldPlayers(), registered = false } = {}) =>
  titleOf({ ...labelPlayers([...others, player]).get(player.id), registered });

/** The box has no `maxlength`, which counts UTF-16 units and would cut an emoji in half. */
export function nameField(name = "", { label = "Your name", ...attributes } = {}) {
  const box = h("input", {
    name: "name",
    value: name,
    required: true,
    autocomplete: "nickname",
    dir: "auto",
    oninput: check,
    ...attributes,
  });
  function check() {
    box.setCustomValidity(box.value && faultIn(box.value.trim().normalize("NFC")));
  }
  check();
  return field(label, box);
}

function faultIn(name) {
  const { length } = [...name];
  if (length > LONGEST_NAME) {
    return `A name has at most ${LONGEST_NAME} characters, and this has ${length}.`;
  }
  if (CONTROLS.test(name)) return "A name cannot hold control characters, such as a tab.";
  if (!name.isWellFormed()) return "A character of this name is broken. Type it again.";
  return appearanceOf(name) ? "" : "A name needs a character that can be seen.";
}

/** `backTo` is the id of the game or tournament that signing in leads back to, if any. */
export function signInLine(backTo) {
  const player = signedIn();
  const link = (label) => h("a", { href: backTo ? `#/account/${backTo}` : "#/account" }, label);
  if (!player) return h("p.hint", "Registered already? ", link("Sign in"));
  return [
    h("p.hint", "Signed in as ", playerTitle(player, { registered: true }), ". ", link("Not you?")),
    !hasOwnSecret(player) && h("p.hint", BY_LINK),
  ];
}

export function identityFields(game) {
  const { name, counted } = lastIdentity();
  return [
    nameField(name),
    checkbox("Count my games in the standings", { name: "counted", checked: counted }),
    signInLine(game),
  ];
}

/** Null if the user goes back, rather than register a second name by a slip of the finger. */
export async function identityFrom(form) {
  const values = new FormData(form);
  const identity = { name: values.get("name").trim(), counted: values.has("counted") };
  const player = ownPlayer();
  if (identity.counted && player && !(await findHeld(identity.name))) {
    const question = [
      player.refused ? "You are no longer signed in as " : "You are signed in as ",
      [nameOf(player.name), ". Register ", nameOf(identity.name)],
      " as another player, with standings of their own?",
    ];
    if (!(await confirmed(question, "Register"))) return null;
  }
  rememberIdentity(identity);
  return identity;
}
