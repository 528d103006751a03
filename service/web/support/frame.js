// What surrounds every support screen: the sign-in before it, and the links above it.

import { field, oneAtATime } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { tabs } from "../screens/tabs.js";
import { currentRole, signIn, signOut, wasRefused } from "./session.js";

const TABS = { support: "Open", "support/ruled": "Ruled", "support/games": "Find a game" };

/** Wraps a screen. The address stays as it is, so a link to a dispute leads there after signing in. */
export function forSupport(screen) {
  return (...parts) => (currentRole() ? screen(...parts) : signInScreen());
}

export function supportHeader(title, current) {
  return h(
    "div.game-header.support-header",
    h("h1", title),
    tabs("Support", TABS, current),
    h("button.quiet", { onclick: signOut }, "Sign out"),
  );
}

function signInScreen() {
  // With no name, no form could put it in an address. The pattern is what a header can carry.
  const box = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[!-~]+\\s*",
    title: "A token is letters, digits and underscores.",
  });
  return h(
    "form.panel.narrow",
    { onsubmit: oneAtATime(() => signIn(box.value.trim())) },
    h("h1", "Support"),
    wasRefused() && h("p.warning", "The service no longer accepts your token. Sign in again."),
    h("div.inline", field("Support or admin token", box), h("button.primary", "Sign in")),
    h(
      "p.hint",
      "Only this tab keeps the token. Whoever runs the service makes one with ",
      h("code", "war token create --role support"),
      ".",
    ),
    h("p.hint", "Are you a player? Open your game, and press “Something is wrong”."),
  );
}
