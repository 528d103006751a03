// Signing in: by a link, or with a recovery code. `backTo` is the id of the game or tournament that
// is opened afterwards, if any.

import { ownPlayer, signedIn } from "../game/identity.js";
import { checkSignIn, identify, signIn } from "../game/signing-in.js";
import { field, oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { plainText, readGame } from "../lib/typed.js";
import { Refusal } from "../net/api.js";
import { playerTitle } from "./name-fields.js";
import { screenOf } from "./parts.js";

const TOURNAMENT_IN_LINK = /signin\/[^/]+\/([a-z2-7]{20})/;

/** The link leaves the address bar, and the tab's history, before anything is asked. */
export async function signInLinkScreen(signal, link) {
  const backTo = readGame(link)?.id ?? plainText(link).match(TOURNAMENT_IN_LINK)?.[1];
  history.replaceState(null, "", backTo ? `#/account/${backTo}` : "#/account");
  let player;
  try {
    player = await identify(link, signal);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The link may hold the very token that this browser has.
    await checkSignIn(signal);
    return failure(error, backTo);
  }
  // Anyone can send a link, so none takes the place of a player without asking.
  if (ownPlayer()?.id !== player.id) await checkSignIn(signal);
  if (signedIn() && signedIn().id !== player.id) return choice(player, backTo);
  signIn(player);
  return destination(backTo);
}

export function signInForm(title, backTo) {
  const box = h("input", {
    required: true,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
  });
  async function submit() {
    signIn(await identify(box.value));
    location.replace(destination(backTo ?? readGame(box.value)?.id));
  }
  return h(
    "form.panel",
    { onsubmit: oneAtATime(submit) },
    h("h2", title),
    h("div.inline", field("Recovery code or sign-in link", box), h("button.primary", "Sign in")),
    h("p.hint", "Both are under Account, on a device where you are signed in."),
  );
}

const destination = (backTo) => (backTo ? `#/${screenOf(backTo)}/${backTo}` : "#/");

function choice(player, backTo) {
  const present = playerTitle(ownPlayer(), { others: [player] });
  const goOn = () => location.replace(destination(backTo));
  function accept() {
    signIn(player);
    goOn();
  }
  return h(
    "div.panel.narrow",
    h("h1", "This link is for another player"),
    h("p", "This browser is signed in as ", present, ". You can switch back under Account."),
    h(
      "div.buttons",
      h("button.primary", { onclick: accept }, h("span", "Continue as ", playerTitle(player))),
      h("button", { onclick: goOn }, "Stay as I am"),
    ),
  );
}

function failure(error, backTo) {
  const player = signedIn();
  const onward = backTo && `${player ? "Open" : "Watch"} the ${screenOf(backTo)}`;
  return h(
    "div.narrow.stack",
    h(
      "div.panel",
      h("h1", "This sign-in link does not work"),
      h("p", error.message, " Get a new link from where you got this one."),
      player && h("p", "You are still signed in as ", playerTitle(player), "."),
      h("a.button", { href: destination(backTo) }, backTo ? onward : "Back to the start"),
    ),
    !player && signInForm("Sign in another way", backTo),
  );
}
