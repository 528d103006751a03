// The Account screen: who is signed in, and how they get back in on any device.

import { heldPlayers, hold, ownPlayer, playAs, SIGNED_OUT, switchTo } from "../game/identity.js";
import { playerTag, titleOf } from "../game/names.js";
import { checkSignIn, codeOf, replaceCode, signOut } from "../game/signing-in.js";
import { confirmed, linkToCopy, oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { textDownload } from "../lib/download.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { CLOSED, nameField, playerTitle } from "./name-fields.js";
import { addressOf, screenOf, showAgain } from "./parts.js";
import { foldedSecret, linkToShare } from "./sharing.js";
import { signInForm } from "./sign-in.js";

/** `backTo` is the id of the game or tournament that the user came from, if any. */
export async function playerScreen(signal, backTo) {
  await Promise.all([checkClosed(signal), checkSignIn(signal)]);
  const player = ownPlayer();
  const isSignedIn = player && !player.refused;
  return h(
    "div.narrow.stack",
    h("h1", "Account"),
    backTo && h("a", { href: `#/${screenOf(backTo)}/${backTo}` }, `Back to the ${screenOf(backTo)}`),
    player && whoPanel(player),
    isSignedIn && keysPanel(player, signal),
    othersPanel(player),
    signInForm(isSignedIn ? "Sign in as someone else" : "Sign in", backTo),
    !isSignedIn && (isClosed() ? h("p.panel", "This service is closed. ", CLOSED) : registerForm()),
  );
}

function whoPanel(player) {
  async function leave() {
    const question = player.saved
      ? "Sign out? You need your recovery code or a sign-in link to get back in."
      : "Sign out? You have not saved your recovery code. Without it, this name is lost for good.";
    if (!player.refused && !(await confirmed(question, "Yes, sign out"))) return;
    signOut();
    showAgain();
  }
  return h(
    "section.panel",
    h("div.inline.who", h("h2", titleOf({ called: player.name, registered: true })), h("button", { onclick: leave }, "Sign out")),
    player.refused
      ? h("p.warning", SIGNED_OUT)
      : h(
          "p.hint",
          "Your games count in the standings, and follow you to any device. ",
          `Beside a player of the same name, you are ${playerTag(player.id)}.`,
        ),
  );
}

function keysPanel(player, signal) {
  const link = addressOf(`signin/${codeOf(player)}`);
  async function replace() {
    const question =
      "Replace your code? The old code and every old sign-in link stop working, and your other " +
      "devices must sign in again.";
    if (!(await confirmed(question, "Replace it"))) return;
    await replaceCode();
    showAgain();
  }
  const reminder = h(
    "p.warning",
    { hidden: Boolean(player.saved) },
    "Save your recovery code. If this browser is cleared, it is the only way back to your name.",
  );
  function noteSaved() {
    // A tab that was asleep has not heard that another one replaced the code.
    if (ownPlayer()?.token !== player.token) return showAgain();
    hold(player.id, { saved: true });
    reminder.hidden = true;
  }
  /** Another device may have replaced the code since this screen was drawn. */
  const checked = (content) => () => {
    checkSignIn(signal);
    return content();
  };
  return h(
    "section.panel",
    h("h2", "Keep your name"),
    reminder,
    foldedSecret("Show my recovery code", checked(() => recoveryCode(player, link, noteSaved))),
    foldedSecret("Sign in on another device", checked(() => linkToShare("Sign-in link", link))),
    h("p.hint", "Whoever has the code or the link can play as you. If one gets out, replace it."),
    h("div", h("button", { onclick: oneAtATime(replace) }, "Replace my code")),
  );
}

function recoveryCode(player, link, onclick) {
  const groups = codeOf(player).toUpperCase().match(/.{5}/g);
  const text = `War: ${player.name}\n\nRecovery code: ${groups.join(" ")}\nSign-in link: ${link}\n`;
  const download = textDownload("Download it", "war-recovery-code.txt", text);
  download.addEventListener("click", onclick);
  return [
    h("p.recovery-code", { "aria-hidden": "true" }, groups.map((group) => h("span", `${group} `))),
    linkToCopy("Recovery code", groups.join(" ")).element,
    h("div.buttons", download, h("button", { onclick }, "I have saved it")),
  ];
}

function othersPanel(player) {
  const others = heldPlayers().filter(({ id }) => id !== player?.id);
  function button(other) {
    function onclick() {
      switchTo(other.id);
      showAgain();
    }
    const note = Boolean(other.refused) && " (no longer accepted)";
    return h("button", { onclick }, h("span", "Switch to ", playerTitle(other), note));
  }
  return (
    others.length > 0 &&
    h("section.panel", h("h2", "Also in this browser"), h("div.buttons", others.map(button)))
  );
}

function registerForm() {
  async function submit() {
    await playAs(new FormData(form).get("name").trim());
    showAgain();
  }
  const form = h(
    "form.panel",
    { onsubmit: oneAtATime(submit) },
    h("h2", "Register a name"),
    h("div.inline", nameField(), h("button", "Register")),
    h("p.hint", "A registered name is yours alone, and its games count in the standings."),
  );
  return form;
}
